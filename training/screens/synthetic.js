// Shows one screen and reads its labels back. Boxes are [x1, y1, x2, y2] in CSS pixels.
const edges = (r) => [r.left, r.top, r.right, r.bottom];
const area = (b) => Math.max(0, b[2] - b[0]) * Math.max(0, b[3] - b[1]);
const meet = (a, b) => [Math.max(a[0], b[0]), Math.max(a[1], b[1]), Math.min(a[2], b[2]), Math.min(a[3], b[3])];

function subtract(box, cover) {
  const m = meet(box, cover);
  if (!area(m)) return [box];
  const [x1, y1, x2, y2] = box;
  return [[x1, y1, x2, m[1]], [x1, m[3], x2, y2], [x1, m[1], m[0], m[3]], [m[2], m[1], x2, m[3]]].filter(area);
}

// Hangs a popup from a control of the role that it asks for; without one it stays where it is.
function anchor(popup) {
  const controls = [...document.querySelectorAll(`[data-role=${popup.dataset.anchor}]`)].filter((el) => {
    const r = el.getBoundingClientRect();
    return !popup.contains(el) && el.contains(document.elementFromPoint(r.left + r.width / 2, r.top + r.height / 2));
  });
  const control = controls[Math.floor(popup.dataset.pick * controls.length)];
  let { left, top } = popup.getBoundingClientRect();
  if (control) {
    const r = control.getBoundingClientRect();
    if (popup.dataset.anchor === "dropdown") popup.style.minWidth = `${Math.min(r.width, 420)}px`;
    else control.classList.add("hover");
    left = popup.dataset.anchor === "menu_item" ? r.right : r.left;
    top = popup.dataset.anchor === "menu_item" ? r.top : r.bottom;
  }
  popup.style.left = `${Math.round(Math.max(0, Math.min(left, innerWidth - popup.offsetWidth)))}px`;
  popup.style.top = `${Math.round(Math.max(0, Math.min(top, innerHeight - popup.offsetHeight)))}px`;
}

function clipOf(el, known) {
  if (el === document.body) return [0, 0, innerWidth, innerHeight];
  if (!known.has(el)) {
    const outer = clipOf(el.parentElement, known);
    const clips = getComputedStyle(el).overflowX !== "visible";
    known.set(el, clips ? meet(outer, edges(el.getBoundingClientRect())) : outer);
  }
  return known.get(el);
}

function ownBoxes(el) {
  if (!["label", "title", "link"].includes(el.dataset.role)) return [edges(el.getBoundingClientRect())];
  const range = document.createRange();
  range.selectNodeContents(el);
  return [...range.getClientRects()].map(edges);
}

function onTop(el, box) {
  const hit = document.elementFromPoint((box[0] + box[2]) / 2, (box[1] + box[3]) / 2);
  return hit && (el.parentElement.contains(hit) || hit.contains(el));
}

function collect() {
  const layers = [...document.querySelectorAll(".layer")];
  const frames = layers.map((layer) => edges(layer.getBoundingClientRect()));
  const known = new Map(), elements = [], unknown = [];
  layers.forEach((layer, depth) => {
    for (const el of layer.querySelectorAll("[data-role]")) {
      const role = el.dataset.role;
      for (const whole of ownBoxes(el)) {
        const box = meet(whole, clipOf(el.parentElement, known));
        if (!area(box)) continue;
        const parts = frames.slice(depth + 1).reduce((left, f) => left.flatMap((b) => subtract(b, f)), [box]);
        if (!parts.length) continue;
        parts.sort((a, b) => area(b) - area(a));
        // A row that is cut off at the side is still a row; half an icon is not an icon.
        const full = role === "icon" ? area(whole) : (box[2] - box[0]) * (whole[3] - whole[1]);
        if ((role !== "document" && area(parts[0]) < full / 2) || !onTop(el, parts[0])) {
          unknown.push(...parts);
          continue;
        }
        const text = (el.value ?? el.textContent).trim();
        // No box runs under a menu: a document is listed in parts, anything else by its largest part.
        if (role !== "document") unknown.push(...parts.splice(1));
        for (const shown of parts) {
          elements.push({
            box: shown,
            role,
            name: role === "icon" ? "" : (el.dataset.name ?? (el.innerText || text)).replace(/\s+/g, " ").trim().slice(0, 80),
            description: "",
            shows_text: !["icon", "slider"].includes(role) && text !== "",
            disabled: el.closest(".off") !== null,
            window: layer.dataset.window ?? "",
          });
        }
      }
    }
  });
  return { elements, unknown, overlays: frames.filter((_, i) => layers[i].matches(".overlay")) };
}

async function show(html) {
  document.body.innerHTML = html;
  document.body.offsetHeight; // Layout starts the font loads.
  await document.fonts.ready;
  await Promise.all([...document.images].map((image) => image.decode().catch(() => image.parentElement.remove())));
  document.querySelectorAll("[data-anchor]").forEach(anchor);
  return JSON.stringify(collect()); // Playwright passes one string much faster than many objects.
}
