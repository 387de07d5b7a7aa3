/** `<pg-cliff src="upserts?depth=4" controls="depth,indexes" theme="auto">`: a lab in a frame. */

/** How tall the frame is until it has said. */
const FIRST_HEIGHT = 520;

/** Defines the element. `site` is the address of the playground's page. */
export function define(site: string): void {
  if (typeof customElements === "undefined" || customElements.get("pg-cliff")) return;

  class PgCliff extends HTMLElement {
    static observedAttributes = ["src", "controls", "theme", "title"];
    #frame?: HTMLIFrameElement;
    #shown = "";
    #ready = false;
    #watcher = new IntersectionObserver((entries) => entries.some((entry) => entry.isIntersecting) && this.#load());

    constructor() {
      super();
      // What is inside the element shows until the frame takes its place.
      const style = document.createElement("style");
      style.textContent = `:host{display:block}:host([hidden]){display:none}slot,iframe{display:block;width:100%;height:${FIRST_HEIGHT}px;border:0}`;
      this.attachShadow({ mode: "open" }).append(style, document.createElement("slot"));
    }

    connectedCallback(): void {
      this.#watcher.observe(this);
      addEventListener("message", this.#listen);
    }

    disconnectedCallback(): void {
      this.#watcher.disconnect();
      removeEventListener("message", this.#listen);
    }

    attributeChangedCallback(): void {
      if (!this.#frame) return;
      this.#frame.title = this.title || "pgcliff chart";
      // Changing a frame's address would add to the host's history, so the link goes by message.
      const link = this.#link();
      if (this.#ready && link !== this.#shown) this.#frame.contentWindow?.postMessage({ type: "pgcliff:open", link: (this.#shown = link) }, "*");
    }

    #link(): string {
      const source = (this.getAttribute("src") ?? "").replace(/^[^#]*#/, "").replace(/^\//, "");
      const own = ["controls", "theme"].filter((name) => this.getAttribute(name)).map((name) => `&${name}=${encodeURIComponent(this.getAttribute(name) ?? "")}`);
      return `#/${source}${source.includes("?") ? "&" : "?"}embed=1${own.join("")}`;
    }

    #load(): void {
      this.#watcher.disconnect();
      this.#frame?.remove();
      this.#frame = document.createElement("iframe");
      this.#ready = false;
      this.#frame.src = site + (this.#shown = this.#link());
      this.attributeChangedCallback();
      this.shadowRoot?.querySelector("slot")?.remove();
      this.shadowRoot?.append(this.#frame);
    }

    #listen = ({ source, data }: MessageEvent<{ type?: unknown; height?: unknown } | null>): void => {
      if (!this.#frame || source !== this.#frame.contentWindow || data?.type !== "pgcliff:height") return;
      this.#frame.style.height = `${Number(data.height)}px`;
      this.#ready = true;
      this.attributeChangedCallback();
    };
  }

  customElements.define("pg-cliff", PgCliff);
}
