"""Made-up text for the synthetic screens. Nothing here holds HTML's special characters."""

import re
from pathlib import Path
from random import Random

MENUS = "File Edit View Insert Format Tools Go Run Options Bookmarks Settings Window Help".split()
VERBS = "OK Cancel Apply Close Save Open Next Back Yes No Add Remove Edit Search Send Reset Browse…".split()
NAMES = (
    "Ana Omar Li Priya Jonas Mei Carlos Fatima Noah Ingrid Kenji Zoe Okafor Novak Silva Berg Tanaka Patel "
    "Moreau Kim Walsh Rossi Haddad Quinn"
).split()
FILLERS = "the of and to a in is for that with on as you can it this are be by or from when your not".split()
FOREIGN = {
    "chinese": "文件 编辑 视图 设置 帮助 保存 打开 关闭 搜索 新建 删除 复制 粘贴 用户 登录 首页 "
    "消息 下载 工具 窗口 取消 确定 网络 显示 更多 历史 收藏 分享 格式 插入 账户 隐私 通知 管理",
    "cyrillic": "файл правка вид настройки справка сохранить открыть закрыть поиск создать удалить окно "
    "копировать вставить пользователь войти главная сообщения загрузки отмена сеть история формат",
    "accented": "édition paramètres fenêtre öffnen schließen größe añadir configuración búsqueda ação "
    "préférences zurück löschen uložit nápověda właściwości görünüm página aperçu åtgärd créer",
}


def read_labels(folder: Path) -> list[str]:
    """The first column of the phrase tables."""
    labels: set[str] = set()
    for path in folder.glob("*.txt"):
        for line in path.read_text(encoding="utf-8").splitlines():
            if "|" in line and not line.startswith("#"):
                labels.update(item.strip() for item in line.split("|")[0].split("; "))
    return sorted(text for text in labels if re.fullmatch(r"\w[^<>&\"]{1,29}", text))


class Text:
    def __init__(self, rng: Random, labels: list[str]) -> None:
        self.rng = rng
        self.script = rng.choice(list(FOREIGN)) if rng.random() < 0.09 else ""
        self.labels = labels
        self.title_case = rng.random() < 0.4

    def label(self, longest: int = 24) -> str:
        rng = self.rng
        if self.script:
            words = rng.sample(FOREIGN[self.script].split(), rng.randint(1, 2) if longest > 14 else 1)
            return ("" if self.script == "chinese" else " ").join(words).capitalize()
        text = next((t for t in rng.choices(self.labels, k=30) if len(t) <= longest), "Open")
        return text.title() if self.title_case and text.islower() else text[0].upper() + text[1:]

    def menus(self) -> list[str]:
        kept = [name for name in MENUS if self.rng.random() < (0.9 if name in MENUS[:3] else 0.45)]
        return [self.label(10) if self.script or self.rng.random() < 0.15 else name for name in kept]

    def verb(self) -> str:
        return self.label(16) if self.script or self.rng.random() < 0.6 else self.rng.choice(VERBS)

    def word(self) -> str:
        return self.label().split()[0].lower()

    def prose(self, count: int) -> str:
        rng = self.rng
        words = [
            rng.choice(FILLERS) if not self.script and rng.random() < 0.45 else self.word()
            for _ in range(count)
        ]
        text = " ".join(word + ("," if rng.random() < 0.06 else "") for word in words)
        return text.capitalize().rstrip(",")

    def person(self) -> str:
        return " ".join(self.rng.sample(NAMES, 2))

    def number(self) -> str:
        n = self.rng.randint(0, 10 ** self.rng.randint(1, 4))
        return self.rng.choice([f"{n}", f"{n}", f"{n / 10} KB", f"${n:,}.00", f"{n % 100}%", f"{n / 100}"])

    def date(self) -> str:
        day, month, year = self.rng.randint(1, 28), self.rng.randint(1, 12), self.rng.randint(2015, 2027)
        name = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec".split()[month - 1]
        forms = [f"{year}-{month:02}-{day:02}", f"{name} {day}, {year}", f"{month}/{day}/{year}"]
        return self.rng.choice([*forms, f"{month}:{day * 2:02} PM", f"{day} days ago"])

    def file(self) -> str:
        ending = self.rng.choice("txt pdf py png docx xlsx js md zip mp3 json cpp".split())
        return f"{self.word()}{self.rng.choice(['', '_2', '-final', '_' + self.word()])}.{ending}"

    def url(self) -> str:
        start = self.rng.choice(["https://", "https://www.", ""])
        return f"{start}{self.word()}.{self.rng.choice(['com', 'org', 'io'])}/{self.word()}"

    def value(self) -> str:
        return self.rng.choice([self.label, self.label, self.person, self.number, self.date, self.file])()

    def shortcut(self) -> str:
        return self.rng.choice(["Ctrl+", "Ctrl+Shift+", "Alt+"]) + self.rng.choice("ACFNOPSVXZ")

    def code(self) -> list[str]:
        """One line of code, as tokens to colour."""
        a, b, c = self.word(), self.word(), self.word()
        return self.rng.choice(
            [
                ["def ", f"{a}_{b}", f"({c}, *args):"],
                ["const ", a, " = ", f"{b}.{c}", "({ id: ", self.number(), " });"],
                ["if ", f"({a} != {b}[0]) ", "{"],
                ["return ", f"{a}(", f"'{self.prose(3)}'", ")"],
                [f"# {self.prose(8)}"],
                ["import ", a],
                ["}"],
                [" "],
            ]
        )
