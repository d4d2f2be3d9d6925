"""The control API as one self-contained OpenAPI document."""

from typing import Any

from stationcheck.engine.adapters.calls import Call, CallTable
from stationcheck.engine.adapters.control_api import PREFIX
from stationcheck.engine.authoring.scenario import summary_of
from stationcheck.jsondata import JsonObject
from stationcheck.spec.bundle import Spec


def openapi_document(table: CallTable, spec: Spec) -> JsonObject:
    components: JsonObject = {}

    def component(file: str, name: str) -> str:
        if name not in components:
            components[name] = inline(
                file, spec.own_document(f"schemas/{file}").value["$defs"][name]
            )
        return f"#/components/schemas/{name}"

    def inline(file: str, schema: Any) -> Any:
        if isinstance(schema, list):
            return [inline(file, item) for item in schema]
        if not isinstance(schema, dict):
            return schema
        copy = {keyword: inline(file, value) for keyword, value in schema.items()}
        if "$ref" in schema:
            other, _, name = schema["$ref"].partition("#/$defs/")
            copy["$ref"] = component(other.removeprefix("./") or file, name)
        return copy

    def content(name: str) -> JsonObject:
        reference = component(f"stationcheck-{table.schema}.schema.json", name)
        return {"application/json": {"schema": {"$ref": reference}}}

    def operation(call: Call) -> JsonObject:
        return {
            "operationId": call.name,
            "description": summary_of(call.method),
            "requestBody": {"required": True, "content": content(call.arguments)},
            "responses": {
                "200": {"description": "Done.", "content": content(call.result)},
                "default": {"description": "The call failed. Its case ends in `error`."},
            },
        }

    return {
        "openapi": "3.1.0",
        "info": {"title": table.title, "version": "1"},
        "security": [{}, {"token": []}],
        "paths": {PREFIX + call.route: {"post": operation(call)} for call in table.calls},
        "components": {
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
            "schemas": dict(sorted(components.items())),
        },
    }
