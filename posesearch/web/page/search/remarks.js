// What an export left out or rounded: the lines that the command line would print.

import { h } from "../dom.js";
import { sentence } from "../format.js";

/** The remarks that came with an exported file. */
export const remarksOf = (response) => JSON.parse(response.headers.get("Export-Remarks") ?? "[]");

export const remarkList = (remarks) =>
  h(
    "ul.remarks",
    {},
    remarks.map((remark) => h("li", {}, sentence(remark))),
  );
