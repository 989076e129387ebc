// Labels what a page shows, in CSS pixels. Walks shadow roots and same-origin iframes.
// `site.roles` (role -> selector) and `site.unknown` cover widgets whose markup gives no hint.
(site) => {
  const out = { elements: [], overlays: [], unknown: [] };
  const ARIA = {
    button: "button", tab: "tab", link: "link", checkbox: "checkbox", radio: "radio", switch: "switch",
    menuitem: "menu_item", menuitemcheckbox: "menu_item", menuitemradio: "menu_item", option: "menu_item",
    combobox: "dropdown", slider: "slider", treeitem: "item", columnheader: "header", gridcell: "item",
  };
  const POPUP = "[role=menu],[role=listbox],.dropdown-menu" + (site.popups ? "," + site.popups : "");
  const DIALOG = "dialog,[role=dialog]:not(.modal),.modal-content" + (site.dialogs ? "," + site.dialogs : "");
  const CONTROL = "a,button,input,select,textarea,[role=button]";
  const ICON_CLASS = /(?:^|\s)(?:fa|fe|bi|ion|glyphicon|mdi|[\w-]*icon)[-_]+([\w-]+)/g;
  const MODIFIER = /^(fw|sm|lg|xs|\dx|spin|solid|regular|wrap|img|circle-bg|start|end)$/;
  const styles = new Map();
  const css = (e) => styles.get(e) || styles.set(e, getComputedStyle(e)).get(e);
  const parent = (e) => e.assignedSlot || e.parentElement || e.getRootNode().host;
  const children = (e) => {
    const slotted = e.localName === "slot" ? e.assignedNodes() : [];
    return slotted.length ? slotted : [...(e.shadowRoot || e).childNodes];
  };
  const within = (e, outer) => { while (e && e !== outer) e = parent(e); return !!e; };
  const tidy = (s) => (s || "").replace(/[\ue000-\uf8ff\u200b\ufeff]/g, "").replace(/\s+/g, " ").trim();
  const toBox = (r) => [r.left, r.top, r.right, r.bottom];
  const width = (b) => b[2] - b[0], height = (b) => b[3] - b[1];
  const area = (b) => Math.max(0, width(b)) * Math.max(0, height(b));
  const meet = (a, b) => a.map((v, i) => (i < 2 ? Math.max : Math.min)(v, b[i]));
  const join = (boxes) => boxes.reduce((a, b) => a.map((v, i) => (i < 2 ? Math.min : Math.max)(v, b[i])));
  const alpha = (c) => (c.startsWith("rgba") ? parseFloat(c.split(",")[3]) : 1);
  const classes = (e) => e.getAttribute("class") || "";
  const framed = (s) => alpha(s.backgroundColor) > 0.05 || s.backgroundImage.includes("gradient") ||
    (parseFloat(s.borderLeftWidth) > 0 && alpha(s.borderLeftColor) > 0.05);
  const hidden = (s) => s.display === "none" || +s.opacity < 0.1 ||
    (s.position === "absolute" && /^rect\([01]px, [01]px/.test(s.clip));

  function textBoxes(node) {
    const range = node.ownerDocument.createRange();
    range.selectNodeContents(node);
    return [...range.getClientRects()].map(toBox).filter((b) => width(b) > 1 && height(b) > 4);
  }

  // The words drawn in an element and where: innerText would include screen-reader text.
  function drawn(e, found = { text: "", boxes: [] }, limit = toBox(e.getBoundingClientRect())) {
    for (const n of children(e)) {
      if (n.nodeType === 3 && css(e).visibility === "visible" && alpha(css(e).color) > 0.1) {
        const boxes = textBoxes(n).map((b) => meet(b, limit)).filter((b) => area(b) > 8);
        if (boxes.length) found.text += n.data;
        if (tidy(n.data)) found.boxes.push(...boxes);
      } else if (n.nodeType === 1 && !hidden(css(n))) {
        const box = toBox(n.getBoundingClientRect());
        if (css(n).overflow === "hidden" && area(box) < 9) continue;
        if (css(n).display !== "inline") found.text += " ";
        if (pictogram(n, box)) found.boxes.push(box);
        else drawn(n, found, limit);
      }
    }
    return found;
  }

  function pictogram(e, box) {
    if (Math.min(width(box), height(box)) < 4 || height(box) > 72) return false;
    if (e.localName === "svg" || e.localName === "img") {
      return width(box) <= 56 && height(box) <= 56 && !/\.jpe?g/.test(e.src || "");
    }
    if (width(box) > 72 || e.children.length || tidy(e.textContent) || e.matches("input,select,textarea")) {
      return false;
    }
    const painted = (s) => (s.backgroundImage + s.maskImage).includes("url(");
    return painted(css(e)) || ["::before", "::after"].some((which) => {
      const s = getComputedStyle(e, which);
      return s.content !== "none" && (/[^\x00-\x7f]|url\(/.test(s.content) || painted(s));
    });
  }

  // A glyph or sprite drawn by the control itself, whose words are absent or for screen readers.
  const iconOnly = (role, words, box) => ["button", "link", "tab"].includes(role) && !/[\p{L}\p{N}]/u.test(words) &&
    width(box) <= 56 && height(box) <= 56;

  function iconName(e) {
    for (const n of [e, ...e.querySelectorAll("i,span,svg,img,div")].slice(0, 6)) {
      const names = [...classes(n).matchAll(ICON_CLASS)].map((m) => m[1]).filter((m) => !MODIFIER.test(m));
      const name = n.getAttribute("alt") || names[0];
      if (name) return name.replace(/-(o|alt|fill)$/, "").replace(/[-_]+/g, " ");
    }
    return "";
  }

  function tooltip(e) {
    const keys = ["title", "data-original-title", "data-tooltip", "data-title"];
    const tip = e.querySelector(".se-tooltip-text")?.firstChild?.textContent;
    return tidy(keys.map((k) => e.getAttribute(k)).find(Boolean) || tip);
  }

  function accessibleName(e) {
    const by = e.ownerDocument.getElementById((e.getAttribute("aria-labelledby") || "").split(" ")[0]);
    const host = e.getRootNode().host;
    return tidy(e.getAttribute("aria-label") || by?.textContent) || tooltip(e) ||
      tidy(e.parentElement?.getAttribute("aria-label") && e.parentElement.children.length < 3
        ? e.parentElement.getAttribute("aria-label") : "") || (host ? tooltip(host) : "");
  }

  function caption(e) {
    const group = e.closest(".form-group");
    const label = e.labels?.[0] || (group?.querySelectorAll("label").length === 1 && group.querySelector("label"));
    return (label && tidy(drawn(label).text)) || tidy(e.placeholder) || accessibleName(e);
  }

  function roleOf(e, s, box, scope) {
    for (const [role, selector] of Object.entries(site.roles || {})) if (e.matches(selector)) return role;
    const tag = e.localName, aria = e.getAttribute("role");
    if (tag === "select") return e.multiple || e.size > 1 ? null : "dropdown";
    if (tag === "textarea") return height(box) > 160 ? "document" : "field";
    if (tag === "input") {
      if (e.type === "checkbox" || e.type === "radio") return e.labels.length ? null : e.type;
      if (e.type === "range") return "slider";
      return /^(button|submit|reset|file|color|image)$/.test(e.type) ? "button" : "field";
    }
    if (tag === "label" && /^(checkbox|radio)$/.test(e.control?.type)) {
      if (e.querySelector("[class*=switch]")) return null;
      if (e.matches(".custom-switch > label")) return "switch";
      return e.matches(".btn,.selectgroup-item,.colorinput,.imagecheck") ? "button" : e.control.type;
    }
    if (scope.control) return tag === "button" && scope.control !== "button" && width(box) < 40 ? "button" : null;
    if (e.matches(".modal-title")) return "title";
    if (aria === "menuitem" && e.closest("[role=menubar]") && !scope.popup) return "menu";
    if (ARIA[aria] && !(aria === "gridcell" && e.querySelector(CONTROL))) return ARIA[aria];
    if (tag === "th" || tag === "td") {
      if (e.querySelector(CONTROL + ",table,[contenteditable=true]") || height(box) > 90 || !tidy(e.textContent)) return null;
      return tag === "th" && e.closest("thead") ? "header" : "item";
    }
    const pointer = s.cursor === "pointer" && height(box) < 70 && tag !== "label" && !e.querySelector(CONTROL);
    if (!(tag === "button" || (tag === "a" && e.hasAttribute("href")) || tag === "summary" || pointer)) return null;
    if (height(box) > 110) return null;
    if (scope.popup && width(box) > 70) return "menu_item";
    if (e.closest(".nav-tabs")) return "tab";
    if (tag === "button" || e.matches(".btn,.page-link,.pagination a")) return "button";
    if (s.display !== "inline" && width(box) > 150 && e.closest("aside,.sidebar,.side-menu,.list-group,.flex-column")) {
      return "item";
    }
    return tag === "a" && !(framed(s) && s.display !== "inline") ? "link" : "button";
  }

  function stackAt(root, x, y) {
    return root.elementsFromPoint(x, y).filter((e) => e.getRootNode() === root)
      .flatMap((e) => (e.shadowRoot ? [...stackAt(e.shadowRoot, x, y), e] : [e]));
  }

  // A translucent backdrop leaves the page readable, so only opaque things count as cover.
  function showsAt(e, x, y, frame) {
    let target = e;
    while (css(target).pointerEvents === "none" && parent(target)) target = parent(target);
    for (const hit of stackAt(e.ownerDocument, x, y)) {
      if (within(hit, target) || within(target, hit)) break;
      let opacity = hit.matches("iframe") ? 1 : alpha(css(hit).backgroundColor);
      for (let n = hit; n && opacity; n = parent(n)) opacity *= +css(n).opacity;
      if (opacity > 0.75) return false;
    }
    return !frame.element || showsAt(frame.element, x + frame.dx, y + frame.dy, frame.outer);
  }

  const onScreen = (b, frame) => b.map((v, i) => v + (i % 2 ? frame.y : frame.x));

  function add(e, role, full, scope, name, showsText) {
    const box = meet(full, scope.clip);
    if (width(box) < 4 || height(box) < 4 || (role !== "document" && area(box) < area(full) / 2)) return false;
    const points = [[0.1, 0.5], [0.3, 0.3], [0.5, 0.5], [0.7, 0.7], [0.9, 0.5]];
    const shown = ([u, v]) => showsAt(e, box[0] + u * width(box), box[1] + v * height(box), scope.frame);
    if (points.filter(shown).length < 3) return false;
    const tip = tooltip(e);
    out.elements.push({
      box: onScreen(box, scope.frame), role, name: name.slice(0, 200), description: tip === name ? "" : tip,
      shows_text: showsText, disabled: !!e.closest(":disabled,.disabled,[aria-disabled=true]"),
      window: document.title, layer: scope.layer,
    });
    return true;
  }

  function addControl(e, role, box, scope) {
    if (e.matches("input,select,textarea")) {
      const ticked = role === "checkbox" || role === "radio";
      const words = ticked || role === "slider" ? "" : tidy(e.selectedOptions?.[0]?.text || e.value || e.placeholder);
      const name = role === "button" ? words : caption(e) || (role === "dropdown" ? words : "");
      if (add(e, role, box, scope, name, !!words) && ticked) add(e, "icon", box, scope, role, false);
      return;
    }
    const { text, boxes } = drawn(e), words = tidy(text), worded = /[\p{L}\p{N}]/u.test(words);
    if (e.localName === "label" && role === "switch") {
      // Bootstrap draws the track as a pseudo-element beside the label.
      const track = getComputedStyle(e, "::before"), x = box[0] + parseFloat(track.left), y = box[1] + parseFloat(track.top);
      add(e.parentElement, role, [x, y, x + parseFloat(track.width), y + parseFloat(track.height)], scope, words, false);
      return add(e, "label", box, scope, words, true);
    }
    if (e.localName === "label" && role !== "button" && e.control && boxes.length) {
      // Styled indicators are drawn where the invisible input or the label's padding lies.
      const own = toBox(e.control.getBoundingClientRect()), all = join(boxes);
      const near = area(own) > 0 && Math.abs(own[1] - box[1]) < 20 && Math.abs(own[0] - box[0]) < 200;
      box = join([[box[0], all[1], all[2], all[3]], ...(near ? [own] : [])]);
      if (near && !hidden(css(e.control))) add(e.control, "icon", own, scope, role, false);
    } else if (css(e).display === "inline" && e.getClientRects().length > 1) {
      // The bounding box of a wrapped link would cover its neighbours.
      box = [...e.getClientRects()].map(toBox).sort((a, b) => area(b) - area(a))[0];
    } else if ((role === "link" || role === "title") && worded) box = join(boxes);
    const icon = iconOnly(role, words, box);
    // A count on a bell or a cart is a badge, not the control's name.
    const badge = /^\d+\+?$/.test(words) && iconName(e);
    const name = (worded && !badge && words) || accessibleName(e) || badge || tidy(e.textContent) ||
      iconName(e) || tidy(e.id.replace(/([a-z])([A-Z])|[-_]/g, "$1 $2"));
    if (role === "link" && (icon || badge)) role = "button";
    if (add(e, role, box, scope, name, worded && !badge) && icon) {
      const nested = [...e.querySelectorAll("*")].some((n) => pictogram(n, toBox(n.getBoundingClientRect())));
      const inner = [box[0] + 2, box[1] + 2, box[2] - 2, box[3] - 2];
      if (!nested && (words || pictogram(e, box) || site.sprites)) add(e, "icon", inner, scope, name, false);
    }
  }

  // Text outside controls is gathered per block: one line is a label, more are a document.
  function addText(e, runs, scope) {
    const text = tidy(runs.map((r) => r.data).join("")), lines = runs.flatMap((r) => tidy(r.data) ? textBoxes(r) : []);
    if (!lines.length || !/[\p{L}\p{N}]/u.test(text)) return;
    const box = join(lines), short = text.length <= 70 && height(box) < 1.6 * Math.max(...lines.map(height));
    add(e, short ? "label" : "document", box, scope, text, true);
  }

  let layers = 0;
  function walk(e, outer) {
    const s = css(e);
    if (hidden(s)) return;
    const box = toBox(e.getBoundingClientRect()), scope = { ...outer };
    if (s.position === "fixed") scope.clip = scope.frame.clip;
    if (s.position === "absolute") scope.clip = scope.positionedClip;
    const seen = meet(box, scope.clip), visible = s.visibility === "visible" && area(seen) > 0;
    if (visible) {
      const floats = (n) => n && /absolute|fixed/.test(css(n).position);
      const popup = e.matches(POPUP) && [e, parent(e)].some(floats), dialog = e.matches(DIALOG);
      if ((popup || dialog) && height(seen) > 20 && area(seen) < 0.9 * innerWidth * innerHeight) {
        if (!scope.popup) out.overlays.push(onScreen(seen, scope.frame));
        Object.assign(scope, { popup, layer: ++layers, control: null });
      }
      if (e.localName === "iframe" && e.contentDocument?.documentElement) {
        const [dx, dy] = [box[0] + e.clientLeft, box[1] + e.clientTop], f = scope.frame;
        const clip = seen.map((v, i) => v - (i % 2 ? dy : dx));
        const frame = { element: e, outer: f, dx, dy, x: f.x + dx, y: f.y + dy, clip };
        return walk(e.contentDocument.documentElement, { ...scope, frame, clip, positionedClip: clip, runs: null });
      }
      if (pictogram(e, box) && (scope.control || !roleOf(e, s, box, scope))) {
        return add(e, "icon", box, scope, iconName(e) || accessibleName(e), false);
      }
      if (e.matches("canvas,video,iframe,embed,object" + (site.unknown ? "," + site.unknown : "")) ||
        (e.localName === "svg" && Math.max(width(box), height(box)) > 72 && !scope.control)) {
        return out.unknown.push(onScreen(seen, scope.frame));
      }
      const role = roleOf(e, s, box, scope);
      if (role) {
        addControl(e, role, box, scope);
        scope.control = role;
        if (role === "document") return;
        if (e.localName === "svg") return;
      }
    }
    if (e.matches("svg,select,textarea,script,style")) return;
    if (!e.matches("html,body") && s.display !== "inline" && s.display !== "contents") {
      const [x, y] = [s.overflowX !== "visible", s.overflowY !== "visible"];
      scope.clip = meet(scope.clip, box.map((v, i) => ((i % 2 ? y : x) ? v : scope.clip[i])));
    }
    if (s.position !== "static" || s.transform !== "none") scope.positionedClip = scope.clip;
    const block = s.display !== "inline" || !scope.runs;
    if (block) scope.runs = [];
    for (const n of children(e)) {
      if (n.nodeType === 3 && !scope.control && s.visibility === "visible") scope.runs.push(n);
      if (n.nodeType !== 1 || (e.matches("details:not([open])") && n.localName !== "summary")) continue;
      if (block && css(n).display === "block" && css(n).position === "static") addText(e, scope.runs.splice(0), scope);
      walk(n, scope);
    }
    if (block) addText(e, scope.runs, scope);
  }

  const clip = [0, 0, innerWidth, innerHeight];
  walk(document.documentElement, { frame: { x: 0, y: 0, clip }, clip, positionedClip: clip, layer: 0 });
  // A menu over a canvas is labelled, so it is cut out of the unknown area, unless that area is inside it.
  for (const o of out.overlays) {
    out.unknown = out.unknown.flatMap((u) => {
      const m = meet(u, o);
      if (!area(m) || area(m) > 0.99 * area(u)) return [u];
      const rest = [[u[0], u[1], u[2], m[1]], [u[0], m[3], u[2], u[3]], [u[0], m[1], m[0], m[3]], [m[2], m[1], u[2], m[3]]];
      return rest.filter((b) => area(b) > 0);
    });
  }
  // Overlays go last; within a layer, larger first puts parents before their children.
  out.elements.sort((a, b) => a.layer - b.layer || area(b.box) - area(a.box));
  for (const element of out.elements) delete element.layer;
  return out;
}
