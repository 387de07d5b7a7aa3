/** The site's `pg-cliff.js`. It shows the playground that it was loaded from. */
import { define } from "./element.ts";

const script = document.currentScript ?? document.querySelector('script[src$="pg-cliff.js"]');
define(new URL("index.html", (script as HTMLScriptElement).src).href);
