// The only script that Guichet runs in a page. It lives in an isolated world, and is
// installed before the page's own scripts, so its listeners come first.
//
// Each function takes the element that it is about, or the window. It answers with
// plain data, or with `{ error, detail }`.
() => {
  /** @typedef {{ error: string, detail?: string }} DriverError */
  /** @typedef {{ x: number, y: number }} Point */
  /** @typedef {{ target: Element, until: number, reached: boolean, stray?: Event }} Guard */

  const KEY = Symbol.for("guichet");
  const world = /** @type {Window & { [KEY]?: object }} */ (window);
  const installed = world[KEY];
  if (installed) return installed;

  const GUARD_MS = 3000;
  const STILL_MS = 50;
  const GUARDED = ["pointerdown", "mousedown", "pointerup", "mouseup", "click", "keydown", "keypress", "beforeinput"];
  const GONE = { error: "no_node" };
  const EDITOR = "[role=code], .monaco-editor, .CodeMirror, .ace_editor";
  /** In CSS pixels. A lower box is a line of text, and not a pane. */
  const LEAST_PANE = 40;
  /** Of a pane's height. The rest is seen twice, which shows that nothing was passed over. */
  const STRIDE = 0.75;

  /** @type {Guard | null} */
  let guard = null;
  /** @type {Set<Node>} */
  const unveiled = new Set();
  let scrolls = 0;
  /**
   * Where each pane was before it was rewound.
   * @type {Map<Element, [number, number]>}
   */
  const places = new Map();

  /**
   * The element, then the host of each shadow tree around it.
   * @param {Element} element
   * @returns {Element[]}
   */
  const withHosts = (element) => {
    const root = element.getRootNode();
    return root instanceof ShadowRoot ? [element, ...withHosts(root.host)] : [element];
  };

  /**
   * What passes a click on to the element.
   * @param {Element} element
   * @returns {Element[]}
   */
  const withLabels = (element) => {
    const editor = element.matches("textarea, [role=textbox]") && element.closest(EDITOR);
    return [editor || element, ...(element instanceof HTMLInputElement ? (element.labels ?? []) : [])];
  };

  /** @param {Event} event */
  const stop = (event) => {
    event.preventDefault();
    event.stopImmediatePropagation();
  };

  /**
   * A closed shadow tree hides its inside from the window, so each tree is judged on its own.
   * @param {Event} event
   */
  const judge = (event) => {
    if (!guard || !event.isTrusted || performance.now() > guard.until) return;
    const tree = event.currentTarget === window ? document : event.currentTarget;
    const expected = withHosts(guard.target).find((element) => element.getRootNode() === tree);
    if (!expected) return;
    const path = event.composedPath();
    if (!withLabels(expected).some((element) => path.includes(element))) {
      guard.stray ??= event;
      stop(event);
    } else if (expected === guard.target) {
      guard.reached ||= !guard.stray;
      // What follows from these is the page's own doing, such as a form's submission.
      const isLastKey = event instanceof KeyboardEvent && (event.type === "keypress" || event.key !== "Enter");
      if (event.type === "click" || isLastKey) guard.until = 0;
    }
  };

  // `document.open` removes every listener, so this runs again before each gesture.
  const listen = () => {
    for (const type of GUARDED) addEventListener(type, judge, true);
    for (const type of ["copy", "cut"]) addEventListener(type, stop, true);
  };
  listen();
  addEventListener("scroll", () => scrolls++, true);
  let isClosing = false;
  const hushIfClosing = (/** @type {Event} */ event) => isClosing && event.stopImmediatePropagation();
  for (const type of ["pagehide", "visibilitychange", "freeze"]) addEventListener(type, hushIfClosing, true);
  // The observer below sees into no shadow tree, and these events come out of an open one.
  for (const type of ["focusin", "input"]) {
    const remember = (/** @type {Event} */ event) => {
      const [field] = event.composedPath();
      if (field instanceof HTMLInputElement && field.type === "password") unveiled.add(field);
    };
    addEventListener(type, remember, true);
  }
  new MutationObserver((changes) => {
    for (const change of changes) {
      if (change.oldValue?.toLowerCase() === "password") unveiled.add(change.target);
    }
  }).observe(document, { subtree: true, attributeFilter: ["type"], attributeOldValue: true });

  /**
   * @param {EventTarget | null} met
   * @param {Element} target
   * @returns {DriverError}
   */
  const obscured = (met, target) => {
    if (!(met instanceof Element)) return { error: "obscured" };
    const pseudo = ["::after", "::before"].find(
      (name) => met.contains(target) && getComputedStyle(met, name).content !== "none",
    );
    return { error: "obscured", detail: met.localName + (pseudo ?? "") };
  };

  /**
   * Whether `met` is drawn inside `target`, be it through a slot.
   * @param {Node | null} met
   * @param {Element} target
   */
  const isInside = (met, target) => {
    const slotted = [...target.querySelectorAll("slot")].flatMap((slot) => slot.assignedNodes({ flatten: true }));
    // Slotted text is reported as the element that holds it.
    const holders = slotted.map((node) => (node instanceof Text ? node.parentNode : null));
    return [...withLabels(target), ...slotted].some((part) => part.contains(met)) || holders.includes(/** @type {ParentNode} */ (met));
  };

  /**
   * @param {HTMLElement} element
   * @returns {DriverError | null}
   */
  const takeFocus = (element) => {
    if (!element.isConnected) return GONE;
    element.focus();
    return element.matches(":focus") ? null : obscured(document.activeElement, element);
  };

  /**
   * Whether a field of this type would keep the text as it is. Typed into a number field, `12,50` becomes 1250.
   * @param {HTMLInputElement} element
   * @param {string} text
   */
  const wouldKeep = (element, text) => {
    const field = document.createElement("input");
    Object.assign(field, { type: element.type, min: element.min, max: element.max, step: element.step, value: text });
    return field.value.toLowerCase() === text.toLowerCase();
  };

  /** @param {Element} element */
  const announceChange = (element) => {
    for (const type of ["input", "change"]) {
      element.dispatchEvent(new Event(type, { bubbles: true, composed: type === "input" }));
    }
  };

  const nextFrame = () => new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));

  /**
   * @param {Document | ShadowRoot} tree
   * @returns {Element[]}
   */
  const allElements = (tree) =>
    [...tree.querySelectorAll("*")].flatMap((it) => (it.shadowRoot ? [it, ...allElements(it.shadowRoot)] : [it]));

  /**
   * How much of it is out of view, across and down.
   * @param {Element} pane
   */
  const hiddenBy = (pane) =>
    [pane.scrollWidth - pane.clientWidth, pane.scrollHeight - pane.clientHeight].map((rest) => (rest > 1 ? rest : 0));

  /**
   * What scrolls inside the page. A list with a scroll bar of its own making hides its overflow.
   * @param {number} axis 0 across, 1 down
   */
  const panes = (axis) =>
    allElements(document).filter((element) => {
      if (element.clientHeight < LEAST_PANE || !hiddenBy(element)[axis]) return false;
      const overflow = getComputedStyle(element)[axis ? "overflowY" : "overflowX"];
      const scrolls = overflow === "hidden" ? element.querySelector("tr, [role=row]") : ["auto", "scroll"].includes(overflow);
      return scrolls && element !== document.scrollingElement && element.checkVisibility({ visibilityProperty: true });
    });

  /** The page itself comes last, since a pane is brought into its view. */
  const panesAndPage = () => [...panes(1), document.scrollingElement ?? document.documentElement];

  /**
   * The panes that have been scrolled to their end, each with its height then.
   * @type {Map<Element, number>}
   */
  const finished = new Map();

const functions = {
    async overflow() {
      await nextFrame();
      const view = [innerWidth, innerHeight];
      const ofPanes = [0, 1].map((axis) => {
        const large = panes(axis).filter((pane) => (axis ? pane.clientHeight : pane.clientWidth) > 3 * LEAST_PANE);
        return Math.max(0, ...large.map((pane) => hiddenBy(pane)[axis]));
      });
      return { density: devicePixelRatio, view, hidden: [hiddenBy(document.scrollingElement ?? document.documentElement), ofPanes] };
    },

    async visitEnds() {
      for (const pane of panesAndPage()) pane.scrollTo({ top: pane.scrollHeight, behavior: "instant" });
      await nextFrame();
      return {};
    },

rewind() {
      finished.clear();
      for (const pane of panesAndPage()) {
        if (!places.has(pane)) places.set(pane, [pane.scrollLeft, pane.scrollTop]);
        pane.scrollTo({ left: 0, top: 0, behavior: "instant" });
      }
      return {};
    },

    /** The band of the view that shows something new, in device pixels, or nothing at the end. */
    async step() {
      for (const pane of panesAndPage().filter((it) => finished.get(it) !== it.scrollHeight)) {
        const [before, isPage] = [pane.scrollTop, pane === document.scrollingElement];
        if (!isPage && hiddenBy(pane)[1]) pane.scrollIntoView({ block: "nearest", behavior: "instant" });
        pane.scrollBy({ top: STRIDE * Math.min(pane.clientHeight, innerHeight), behavior: "instant" });
        if (pane.scrollTop - before < 1) {
          finished.set(pane, pane.scrollHeight);
          if (!isPage) scrollTo({ top: 0, behavior: "instant" });
          continue;
        }
        await nextFrame();
        const { top, bottom } = isPage ? { top: 0, bottom: innerHeight } : pane.getBoundingClientRect();
        const inView = (/** @type {number} */ y) => Math.round(Math.min(Math.max(y, 0), innerHeight) * devicePixelRatio);
        return { top: inView(top), bottom: inView(bottom) };
      }
      return {};
    },

    async restore() {
      await nextFrame();
      for (const [pane, [left, top]] of places) pane.scrollTo({ left, top, behavior: "instant" });
      places.clear();
      return {};
    },

    /** Listening for the last two from the start would keep every page out of the browser's cache. */
    hush() {
      isClosing = true;
      for (const type of ["beforeunload", "unload"]) addEventListener(type, hushIfClosing, true);
      return {};
    },

save() {
      if (document.contentType.includes("html")) return { error: "unsupported" };
      const link = document.createElementNS("http://www.w3.org/1999/xhtml", "a");
      Object.assign(link, { href: location.href, download: "" }).click();
      return {};
    },
    survey() {
      let focused = document.activeElement;
      while (focused?.shadowRoot?.activeElement) focused = focused.shadowRoot.activeElement;
      const isPinched = visualViewport?.scale !== 1;
      const present = [...unveiled].filter((node) => node.isConnected);
      return [Math.round(devicePixelRatio * 1000), isPinched, origin, focused, ...present];
    },

    /**
     * @param {Element | Window} _target
     * @param {string} expected
     */
    isAt: (_target, expected) => (origin === expected ? {} : { error: "changed" }),

    /** How many times anything has scrolled, once nothing does any more. */
    async stillness() {
      for (let before = -1, turns = 0; before !== scrolls && turns < 20; turns++) {
        before = scrolls;
        await new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve, STILL_MS)));
      }
      return { scrolls };
    },

    /**
     * The middle of the view, or of what it shows of the element.
     * @param {Element | Window} target
     */
    middle(target) {
      if (!(target instanceof Element)) return { x: innerWidth / 2, y: innerHeight / 2 };
      if (!target.isConnected) return GONE;
      target.scrollIntoView({ block: "nearest", inline: "nearest", behavior: "instant" });
      const { left, right, top, bottom } = target.getBoundingClientRect();
      return {
        x: (Math.max(left, 0) + Math.min(right, innerWidth)) / 2,
        y: (Math.max(top, 0) + Math.min(bottom, innerHeight)) / 2,
      };
    },

    /**
     * Where a point of a frame lies in the document around it, if nothing covers it there.
     * @param {Element} frame
     * @param {Point} point
     * @returns {Point | DriverError}
     */
    through(frame, point) {
      const [box, style] = [frame.getBoundingClientRect(), getComputedStyle(frame)];
      const x = box.x + frame.clientLeft + parseFloat(style.paddingLeft) + point.x;
      const y = box.y + frame.clientTop + parseFloat(style.paddingTop) + point.y;
      const met = /** @type {Document | ShadowRoot} */ (frame.getRootNode()).elementFromPoint(x, y);
      return met === frame ? { x, y } : obscured(met, frame);
    },

    /** @param {Element} element */
    reveal(element) {
      if (!element.isConnected) return GONE;
      element.scrollIntoView({ block: "center", inline: "center", behavior: "instant" });
      return {};
    },

    /**
     * Where to click the element, or whether it is still at `point`.
     * @param {Element} element
     * @param {Point} [point]
     * @returns {Point | DriverError}
     */
    aim(element, point) {
      if (!element.isConnected) return GONE;
      const root = /** @type {Document | ShadowRoot} */ (element.getRootNode());
      const isClear = (/** @type {Point} */ { x, y }) => isInside(root.elementFromPoint(x, y), element);
      // A link that wraps has a box for each line, and its middle may be in none.
      const centres = () =>
        withLabels(element)
          .flatMap((part) => [...part.getClientRects()])
          .map((box) => ({ x: box.x + box.width / 2, y: box.y + box.height / 2 }));
      if (!point && !centres().some(isClear)) functions.reveal(element);
      const at = point ?? centres().find(isClear) ?? centres()[0] ?? { x: -1, y: -1 };
      const met = root.elementFromPoint(at.x, at.y);
      const isFrame = met?.matches("iframe, frame, object, embed, fencedframe");
      return isInside(met, element) && !isFrame ? at : obscured(met, element);
    },

    /** @param {Element | Window} target */
    arm(target) {
      listen();
      const element = target instanceof Element ? target : document.activeElement;
      guard = element && { target: element, until: performance.now() + GUARD_MS, reached: false };
      for (const inner of element ? withHosts(element).slice(0, -1) : []) {
        for (const type of GUARDED) inner.getRootNode().addEventListener(type, judge, true);
      }
      return {};
    },

    disarm() {
      const ended = guard;
      guard = null;
      if (!ended?.stray) return ended?.reached === false ? { error: "obscured" } : {};
      // A menu that opens on the press often covers its button, and a field may go on its key.
      return ended.reached ? { isHalfMade: true } : obscured(ended.stray.target, ended.target);
    },

    /** @param {HTMLElement} element */
    focus: (element) => takeFocus(element) ?? {},

    /**
     * In one task, so that neither the focus nor the document can change before the text is in.
     * @param {HTMLElement} element
     * @param {string} text
     */
    fill(element, text) {
      listen();
      const isField = element instanceof HTMLInputElement || element instanceof HTMLTextAreaElement;
      if (!element.matches(":read-write")) return { error: "unsupported" };
      // What is left of a secret that the field cut short would not be recognised.
      if (isField && element.maxLength >= 0 && text.length > element.maxLength) return { error: "too_long" };
      const isForNumbers = element instanceof HTMLInputElement && element.type === "number";
      if (isForNumbers && !wouldKeep(element, text)) return { error: "not_a_number" };
      const error = takeFocus(element);
      if (error) return error;
      if (isField) element.select();
      else getSelection()?.selectAllChildren(element);
      if (!isField && text) return { needsInput: true };
      document.execCommand(text ? "insertText" : "delete", false, text);
      return {};
    },

    /**
     * @param {HTMLInputElement} element
     * @param {string} text
     */
    pick(element, text) {
      if (!element.isConnected) return GONE;
      if (element.matches(":disabled, [readonly]")) return { error: "unsupported" };
      if (!wouldKeep(element, text)) return { error: "wrong_format", detail: element.type };
      element.focus();
      element.value = text;
      announceChange(element);
      return {};
    },

    /**
     * A code editor indents what is typed and closes its brackets, and takes what is pasted as it is.
     * The event carries the text, so the real clipboard has no part in this.
     * @param {HTMLElement} element
     * @param {string} text
     */
    replace(element, text) {
      const error = takeFocus(element);
      if (error) return error;
      const event = { bubbles: true, cancelable: true, composed: true };
      const press = (/** @type {KeyboardEventInit} */ key) => element.dispatchEvent(new KeyboardEvent("keydown", { ...event, ...key }));
      const isUnhandled = press({ key: "a", code: "KeyA", keyCode: 65, ctrlKey: true });
      if (isUnhandled) return functions.fill(element, text);
      const clipboardData = new DataTransfer();
      clipboardData.setData("text/plain", text);
      if (text) element.dispatchEvent(new ClipboardEvent("paste", { ...event, clipboardData }));
      else press({ key: "Backspace", code: "Backspace", keyCode: 8 });
      return {};
    },

    /**
     * @param {HTMLElement} element
     * @param {string} text
     */
    holds(element, text) {
      if (!element.isConnected) return GONE;
      const isField = element instanceof HTMLInputElement || element instanceof HTMLTextAreaElement;
      // An editor turns white space into markup of its own.
      const words = (/** @type {string} */ all) => all.trim().replace(/\s+/g, " ");
      if (element instanceof HTMLInputElement && element.type === "color") return { isSame: element.value === text.toLowerCase() };
      return { isSame: isField ? element.value === text.replace(/\r\n?/g, "\n") : words(element.innerText) === words(text) };
    },

    /** @param {HTMLOptionElement} option */
    choose(option) {
      const select = option.closest("select");
      if (!select?.isConnected) return GONE;
      if (select.disabled) return { error: "unsupported" };
      if (option.matches(":disabled")) return { error: "no_option" };
      select.selectedIndex = option.index;
      announceChange(select);
      return {};
    },

    /** @param {HTMLInputElement} element */
    formTarget(element) {
      const form = element.form ?? element.closest("form");
      if (!form) return {};
      // A field named `action` or `elements` would hide the form's own property.
      const own = (/** @type {string} */ name) => Reflect.get(HTMLFormElement.prototype, name, form);
      /** @type {HTMLInputElement[]} */
      const controls = [element, ...own("elements")];
      const submitter = controls.find((control) => ["submit", "image"].includes(control.type));
      return { url: submitter?.hasAttribute("formaction") ? submitter.formAction : own("action") };
    },
  };
  return (world[KEY] = functions);
}
