/** Importing this defines `<pg-cliff>`. It shows the package's own copy of the playground, which bundlers take along. */
import { define } from "../embed/element.ts";

define(new URL("./pgcliff.html", import.meta.url).href);
