"""Fingerprints the logic behind a model, so that a changed one is restated and no other."""

import hashlib
import json
import os
import re
from collections.abc import Callable
from typing import Any

from lake.project import ENV_VAR_CALL

# A string, which stays as it is, or a stretch of white space and comments, which does not count.
NOISE = re.compile(
    r"""('[^']*'|"[^"]*")|(?:\s|\{#.*?#\}|(?:--[^\n{]*(?=\n|$))|/\*[^{]*?\*/)+""", re.DOTALL
)
VAR_CALL = re.compile(r"""\bvar\(\s*['"](\w+)""")
DISPATCH_PREFIX = re.compile(r"^\w+?__|^materialization_|_default$")
SHAPING = ("materialized", "partition_by", "unique_key", "column_types", "sql_header")


def fingerprinter(
    manifest: Any, project_name: str, dbt_vars: dict[str, Any], declarations: dict[str, str]
) -> Callable[[str], str]:
    macros: dict[str, str] = {}
    for _, macro in sorted(manifest.macros.items()):
        if macro.package_name == project_name:
            name = DISPATCH_PREFIX.sub("", macro.name)
            macros[name] = macros.get(name, "") + _essence(macro.macro_sql)
    calls = {name: _words(code) & macros.keys() for name, code in macros.items()}
    known: dict[str, str] = {}

    def own_logic(node: Any) -> Any:
        if node.resource_type == "source":
            return declarations.get(node.name)
        config = [node.config.get(name) for name in SHAPING]
        if node.resource_type == "seed":
            with open(f"{node.root_path}/{node.original_file_path}", "rb") as seed:  # noqa: PTH123
                return [config, hashlib.file_digest(seed, "sha256").hexdigest()]
        hooks = [hook.sql for hook in [*node.config.pre_hook, *node.config.post_hook]]
        code = " ".join([_essence(node.raw_code), node.config.materialized, *hooks])
        used = _words(code) & macros.keys()
        while more := set().union(*(calls[name] for name in used)) - used:
            used |= more
        code += "".join(macros[name] for name in sorted(used))
        values = [dbt_vars.get(name) for name in VAR_CALL.findall(code)]
        # dbt renders a var only where it is used, so its value may itself call env_var.
        variables = ENV_VAR_CALL.findall(" ".join([code, *map(str, values)]))
        return [config, code, values, [os.getenv(name) for name in variables]]

    def fingerprint(node_id: str) -> str:
        if node_id not in known:
            node = manifest.nodes.get(node_id) or manifest.sources[node_id]
            parts = [own_logic(node), sorted(map(fingerprint, node.depends_on_nodes))]
            known[node_id] = hashlib.sha256(json.dumps(parts, default=str).encode()).hexdigest()[
                :16
            ]
        return known[node_id]

    return fingerprint


def _essence(code: str) -> str:
    return NOISE.sub(lambda match: match[1] or " ", code).strip()


def _words(code: str) -> set[str]:
    return set(re.findall(r"\w+", code))
