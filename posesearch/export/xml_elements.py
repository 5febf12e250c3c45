"""What the XML formats share: building elements from any values, and writing them out."""

from pathlib import Path
from xml.etree.ElementTree import Element, SubElement, indent, tostring


def add(parent: Element, tag: str, text: object = None, /, **attributes: object) -> Element:
    """Append an element and return it. Attributes that are None are left out."""
    element = SubElement(parent, tag, {name: str(v) for name, v in attributes.items() if v is not None})
    element.text = None if text is None else str(text)
    return element


def write_xml(path: Path, root: Element, doctype: bool = False) -> None:
    """Write an indented document in UTF-8; with `doctype`, under a declaration that names its root."""
    indent(root)
    head = '<?xml version="1.0" encoding="UTF-8"?>\n' + f"<!DOCTYPE {root.tag}>\n" * doctype
    path.write_text(f"{head}{tostring(root, 'unicode')}\n", "utf-8")
