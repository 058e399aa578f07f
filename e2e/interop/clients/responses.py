"""OpenAI's Python SDK on /v1/responses. Prints the same as responses.js."""

import os

from openai import AuthenticationError, BadRequestError, NotFoundError, OpenAI
from pydantic import BaseModel

# Strict, so that every answer and event has to fit the SDK's own types.
client = OpenAI(
    base_url=os.environ["VOCEROD_URL"] + "/v1",
    api_key=os.environ["VOCEROD_KEY"],
    max_retries=0,
    _strict_response_validation=True,
)
REPORTS = {"type": "mcp", "server_label": "reports", "server_url": "vocero/reports"}
TRUSTED = {**REPORTS, "require_approval": "never"}
LOCATE = {"type": "function", "name": "locate", "parameters": {"type": "object", "properties": {}}, "strict": False}


class Sales(BaseModel):
    percent: int


def show(step: str, response) -> None:
    print(f"{step}: {response.status} [{' '.join(item.type for item in response.output)}] {response.output_text}".strip())


def create(**request):
    return client.responses.create(model="default", **request)


def stream(**request):
    with client.responses.stream(model="default", **request) as events:
        deltas = [event.delta for event in events if event.type == "response.output_text.delta"]
        print("deltas:", "|".join(deltas) or "none")
        return events.get_final_response()


print("models:", "default" in [model.id for model in client.models.list()])
for send in create, stream:
    ran = send(input="How are sales?", tools=[TRUSTED])
    show("tool", ran)

    asked = send(input="Book it.", tools=[REPORTS], previous_response_id=ran.id)
    show("ask", asked)
    answer = {"type": "mcp_approval_response", "approval_request_id": asked.output[-1].id, "approve": send is create}
    show("answer", send(input=[answer], tools=[REPORTS], previous_response_id=asked.id))

    # With nothing stored, the output goes back as input.
    history = [{"role": "user", "content": "Where am I?"}]
    called = send(input=history, tools=[TRUSTED, LOCATE], store=False)
    show("function", called)
    history += [*called.output, {"type": "function_call_output", "call_id": called.output[-1].call_id, "output": "Lima"}]
    show("output", send(input=history, tools=[TRUSTED, LOCATE], store=False))

    show("failure", send(input="Break it.", tools=[TRUSTED]))

for _ in range(2):
    *_, last = create(input="Tell a story.", stream=True)
    print("ending:", last.type)

print("parsed:", client.responses.parse(model="default", input="As JSON.", text_format=Sales).output_parsed.percent)
show("stored", client.responses.retrieve(ran.id))
client.responses.delete(ran.id)
for refusal, attempt in {
    NotFoundError: lambda: client.responses.retrieve(ran.id),
    BadRequestError: lambda: create(input="Hello", tools=[{**REPORTS, "server_url": "vocero/absent"}]),
    AuthenticationError: lambda: client.with_options(api_key="wrong").models.list(),
}.items():
    try:
        attempt()
    except refusal as error:
        print("refused:", refusal.__name__, error.status_code)
