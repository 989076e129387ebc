"""The English words (and a few Chinese ones) that a request uses around a control's name."""

from cog_tool.local.colours import COLOURS


def words(text: str) -> frozenset[str]:
    return frozenset(text.split())


def _table(**groups: str) -> dict[str, str]:
    return {word: meaning for meaning, text in groups.items() for word in text.split()}


# Nouns that may be the kind of control meant, or the object of a command.
OBJECT_ROLES = words(
    "tab item entry row section page folder file header heading column link label text key cell result"
)
ROLES = dict.fromkeys(OBJECT_ROLES, "item") | _table(
    button="button btn key",
    menu="menu menubar",
    item="option command submenu",
    tab="tab",
    link="link hyperlink",
    header="header column",
    tick="checkbox tickbox radio toggle switch",
    field="field input box textbox textfield textarea spinner spinbox searchbar searchbox",
    dropdown="dropdown combobox combo selector picker",
    slider="slider",
    icon="icon symbol",
)
COMPOUND_ROLES = {
    (pair.split("-")[0], pair.split("-")[1]): role
    for pair, role in _table(
        button="push-button toggle-button toolbar-button 按-钮",
        icon="icon-button toolbar-icon",
        menu="菜-单",
        item="menu-item menu-entry menu-option menu-command list-item table-cell",
        header="column-header column-heading",
        tick="check-box tick-box radio-button toggle-switch",
        dropdown="drop-down dropdown-menu dropdown-list combo-box select-box",
        field="spin-box spin-button text-box text-field text-area text-input input-box number-box value-box "
        "input-field number-field entry-field edit-box",
    ).items()
}
# The detector's roles that each may mean.
SEEN_AS = {
    "button": ("button",),
    "menu": ("menu",),
    "item": ("menu_item", "item", "link"),
    "tab": ("tab",),
    "link": ("link",),
    "header": ("header",),
    "tick": ("checkbox", "radio", "switch"),
    "field": ("field", "dropdown"),
    "dropdown": ("dropdown",),
    "slider": ("slider",),
    "icon": (),
}
TYPED_IN_BARS = words("search address url location path formula find filter")
BOXED_ROLES = words("field dropdown slider")
COLOUR_WORDS = {"gray": "grey", "violet": "purple", "cyan": "teal", "amber": "orange"} | {
    colour: colour for colour in COLOURS
}

POINTING = words("click press tap hit push locate hover")
VERBS = dict.fromkeys(POINTING, "point") | _table(
    point="select choose pick open go switch find activate use navigate focus expand sort 点",
    tick="tick untick check uncheck enable disable toggle turn",
    fill="type enter fill edit change set",
)
LABEL_VERBS = words("find switch use go type enter edit change set")
LABEL_OBJECTS = words("all none file folder recent spelling")
ACTIONS = words(
    "new add create insert close delete remove clear copy cut paste duplicate move rename save open print "
    "next previous prev pin hide show reload refresh share export import upload download select find edit"
)
RIBBON_TABS = words("insert print edit export import share download")
BEFORE_A_VERB = words(
    "please now then first next i we you ll s let lets can could would will should must to so just and "
    "double right middle"
)
NEGATIONS = words("not dont never cant cannot without")
RETRACTIONS = words("no actually instead but except unless only")

DETERMINERS = words("the this that my its")
NAMING = words("called named labelled labeled titled saying that which with")
PADDING = DETERMINERS | NAMING | words("a an on off to into in over empty please where is says reads")
CLOSING_PADDING = words("please now again first")

ORDERS = {
    "first": 0,
    "leftmost": 0,
    "second": 1,
    "third": 2,
    "fourth": 3,
    "fifth": 4,
    "sixth": 5,
    "1st": 0,
    "2nd": 1,
    "3rd": 2,
    "4th": 3,
    "topmost": 0,
    "last": -1,
    "rightmost": -1,
}
PLACES = {
    "top": (0, -1),
    "upper": (0, -1),
    "bottom": (0, 1),
    "lower": (0, 1),
    "left": (-1, 0),
    "right": (1, 0),
}
PLACING = words("in of at on from inside within")
WINDOWS = words("dialog window")
SECTIONS = words("section group pane panel form")
CONTAINERS = words(
    "dialog window pane panel sidebar toolbar bar menu group section list form popup screen corner side area "
    "page box app application tab open row table card modal footer header titlebar taskbar ribbon"
)
