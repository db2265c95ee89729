"""The wire formats: Anthropic's Messages for Claude Code, OpenAI's Responses for Codex."""

import html
import json
import re

_ERROR_TYPES = {
    400: "invalid_request_error",
    401: "authentication_error",
    403: "permission_error",
    404: "not_found_error",
    429: "rate_limit_error",
    529: "overloaded_error",
}
# What the clients themselves write in the user's name.
_CONTEXT = re.compile(r"<system-reminder>|<environment_context>|<turn_aborted>|# AGENTS\.md")
_CLAUDE_STOP = re.compile(r"(?s)<system-reminder>.*?Stop hook feedback:\n(.*)\n</system-reminder>")
_CODEX_STOP = re.compile(r"(?s)<hook_prompt[^>]*>(.*)</hook_prompt>")


def error_body(fail):
    error = {"type": _ERROR_TYPES.get(fail.status, "api_error"), "message": fail.message}
    return json.dumps({"type": "error", "error": error | fail.error})


def messages_events(turn, number, model):
    if hasattr(turn, "text"):
        block, stop = {"type": "text", "text": ""}, "end_turn"
        delta = {"type": "text_delta", "text": turn.text}
    else:
        block = {"type": "tool_use", "id": f"toolu_{number}", "name": turn.name, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(turn.input)}
        stop = "tool_use"
    message = {"id": f"msg_{number}", "type": "message", "role": "assistant", "model": model}
    usage = {"input_tokens": 100, "output_tokens": 1}
    yield {"type": "message_start", "message": message | {"content": [], "usage": usage}}
    yield {"type": "content_block_start", "index": 0, "content_block": block}
    yield {"type": "content_block_delta", "index": 0, "delta": delta}
    yield {"type": "content_block_stop", "index": 0}
    yield {"type": "message_delta", "delta": {"stop_reason": stop}, "usage": {"output_tokens": 10}}
    yield {"type": "message_stop"}


def responses_events(turn, number, model):
    if hasattr(turn, "text"):
        content = [{"type": "output_text", "text": turn.text}]
        item = {"type": "message", "id": f"msg_{number}", "role": "assistant", "content": content}
    elif isinstance(turn.input, str):
        item = {"type": "custom_tool_call", "input": turn.input}
    else:
        item = {"type": "function_call", "arguments": json.dumps(turn.input)}
    if item["type"] != "message":
        item |= {"call_id": f"call_{number}", "name": turn.name}
        if turn.name.startswith("mcp__"):
            item["namespace"], _, item["name"] = turn.name.rpartition("__")
        elif turn.name.endswith("_agent"):
            item["namespace"] = "collaboration"
    response = {"id": f"resp_{number}", "model": model}
    usage = {"input_tokens": 100, "output_tokens": 10, "total_tokens": 110}
    yield {"type": "response.created", "response": response}
    yield {"type": "response.output_item.done", "item": item}
    yield {"type": "response.completed", "response": response | {"usage": usage}}


def _codex_label(body):
    return json.loads(body.get("client_metadata", {}).get("x-codex-turn-metadata", "{}"))


def is_codex_subagent(body):
    return _codex_label(body).get("thread_source") == "subagent"


def is_side_request(body):
    """Codex also asks for titles and summaries."""
    label = _codex_label(body)
    is_title = label.get("thread_source") == "thread_title"
    return is_title or label.get("request_kind", "turn") != "turn"


def _parts(content):
    return content if isinstance(content, list) else [{"type": "text", "text": content or ""}]


def _flat(content):
    return "\n".join(part.get("text", "") for part in _parts(content))


def _user_texts(messages):
    for message in messages:
        for part in _parts(message["content"]) if message.get("role") == "user" else ():
            text = part.get("text", "")
            if reason := _CLAUDE_STOP.match(text):
                yield reason[1]
            elif reason := _CODEX_STOP.match(text):
                yield html.unescape(reason[1])
            elif text and not _CONTEXT.match(text):
                yield text


def read_history(client, body):
    """The session's id, user texts, tool results and number of replies."""
    if client == "claude":
        history = body["messages"]
        session_id = json.loads(body["metadata"]["user_id"])["session_id"]
        parts = [part for message in history for part in _parts(message["content"])]
        results = [_flat(part.get("content")) for part in parts if part["type"] == "tool_result"]
    else:
        history, session_id = body["input"], body["prompt_cache_key"]
        results = [_flat(item["output"]) for item in history if "output" in item]
    replies = [
        item
        for item in history
        if item.get("role") == "assistant" or item.get("type", "").endswith("_call")
    ]
    return session_id, list(_user_texts(history)), results, len(replies)
