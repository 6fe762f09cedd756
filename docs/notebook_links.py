"""A MkDocs hook. mkdocs-jupyter leaves a notebook's links to `rules.md` as they are, but the site has `rules/`."""

import re
from typing import Any


def on_page_content(html: str, page: Any, **_: Any) -> str:
    return re.sub(r'href="([\w-]+)\.md', r'href="../\1/', html) if page.file.src_uri.endswith(".ipynb") else html
