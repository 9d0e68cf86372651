"""JUnit XML as text, for the reports of `check` and `verify`."""

from __future__ import annotations

import re
from xml.etree.ElementTree import Element, indent, tostring

_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def as_document(root: Element) -> str:
    """The text is ASCII, so that it survives any terminal. A character that XML cannot hold becomes `?`."""
    indent(root)
    xml = _NOT_IN_XML.sub("?", tostring(root, encoding="unicode"))
    return '<?xml version="1.0" encoding="UTF-8"?>\n' + xml.encode("ascii", "xmlcharrefreplace").decode()
