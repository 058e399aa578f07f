openapi: 3.1.0
info:
  title: vocerod
  version: unreleased
  description: Conversations with a model that uses MCP tools with each caller's own credentials.
  license: {name: MIT, identifier: MIT}
servers: [{url: "http://127.0.0.1:8080"}]
security: [{token: []}, {cookie: []}]

paths:
  /api/conversations:
    post:
      operationId: createConversation
      summary: Create a conversation
      description: Only a public login needs no key.
      security: [{key: []}, {}]
      requestBody:
        description: Empty or {} for the key's own principal. Any other object is posted to the login backend.
        content:
          application/json:
            schema: {type: object, additionalProperties: true}
            example: {phoneNumber: "+56000000001"}
      responses:
        "200":
          description: The conversation.
          headers:
            Set-Cookie: {description: vocero_session, schema: {type: string}}
          content:
            application/json:
              schema:
                type: object
                required: [conversationId]
                properties:
                  conversationId: {type: string}
                  token: {type: string, description: Given when a key or JWT made the request.}
        default: {$ref: "#/components/responses/Error"}

  /api/reasoning:
    post:
      operationId: ask
      summary: Run a turn
      parameters:
        - $ref: "#/components/parameters/Conversation"
        - name: X-Vocero-Turn
          in: header
          required: true
          description: Above the last accepted turn's number.
          schema: {type: integer, format: int64, minimum: 1}
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [transcript]
              properties:
                transcript: {type: string, minLength: 1}
      responses:
        "200": {$ref: "#/components/responses/Answer"}
        "202": {$ref: "#/components/responses/Approval"}
        default: {$ref: "#/components/responses/Error"}

  /api/conversations/current:
    parameters: [{$ref: "#/components/parameters/Conversation"}]
    get:
      operationId: readConversation
      summary: Read the history
      responses:
        "200":
          description: The user's and the assistant's text.
          content:
            application/json:
              schema:
                type: object
                required: [conversationId, generation, lastTurn, history]
                properties:
                  conversationId: {type: string}
                  generation: {type: integer, description: How many turns were interrupted.}
                  lastTurn: {type: integer, format: int64}
                  history:
                    type: array
                    items:
                      type: object
                      required: [role, content]
                      properties:
                        role: {type: string, enum: [user, assistant]}
                        content: {type: string}
        default: {$ref: "#/components/responses/Error"}
    delete:
      operationId: deleteConversation
      summary: Delete the conversation
      responses:
        "204": {description: It is gone from the store.}
        default: {$ref: "#/components/responses/Error"}

  /api/conversations/current/interrupt:
    post:
      operationId: interrupt
      summary: Interrupt a turn
      parameters:
        - $ref: "#/components/parameters/Conversation"
        - name: X-Vocero-Turn
          in: header
          description: The turn to interrupt; by default, whatever is running.
          schema: {type: integer, format: int64, minimum: 1}
      responses:
        "204": {description: The interrupt is stored.}
        default: {$ref: "#/components/responses/Error"}

  /api/conversations/current/approvals/{id}:
    post:
      operationId: decide
      summary: Approve or decline a call, and go on with the turn
      parameters:
        - $ref: "#/components/parameters/Conversation"
        - {name: id, in: path, required: true, schema: {type: string}}
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [approve]
              properties:
                approve: {type: boolean}
      responses:
        "200": {$ref: "#/components/responses/Answer"}
        "202": {$ref: "#/components/responses/Approval"}
        default: {$ref: "#/components/responses/Error"}

  /v1/realtime:
    get:
      operationId: call
      summary: Open a voice call
      description: A websocket in the OpenAI Realtime protocol. A browser may send its bearer as the subprotocol openai-insecure-api-key.TOKEN.
      security: [{token: []}, {cookie: []}, {key: []}]
      parameters:
        - name: conversation_id
          in: query
          description: Without it, a conversation is made for the key or JWT.
          schema: {type: string}
      responses:
        "101":
          description: The call is open.
          headers:
            X-Vocero-Conversation: {schema: {type: string}}
        default: {$ref: "#/components/responses/Error"}

  /v1/responses:
    post:
      operationId: createResponse
      summary: Create a response
      description: OpenAI's Responses API. responses.md lists the parameters; any other is refused.
      security: [{key: []}]
      requestBody:
        required: true
        content:
          application/json:
            schema: {type: object, additionalProperties: true}
            example: {input: "How are sales?", tools: [{type: mcp, server_url: vocero, require_approval: never}]}
      responses:
        "200":
          description: The response.
          content:
            application/json:
              schema: {type: object, additionalProperties: true}
            text/event-stream:
              schema: {type: string, description: "response.created and the rest, up to one of response.completed, .incomplete and .failed."}
        default: {$ref: "#/components/responses/OpenAIError"}

  /v1/responses/{id}:
    parameters: [{name: id, in: path, required: true, schema: {type: string}}]
    get:
      operationId: readResponse
      summary: Read a stored response
      security: [{key: []}]
      responses:
        "200": {description: "The response, as it was first sent."}
        default: {$ref: "#/components/responses/OpenAIError"}
    delete:
      operationId: deleteResponse
      summary: Delete a stored response
      security: [{key: []}]
      responses:
        "200": {description: What it held is gone from the store.}
        default: {$ref: "#/components/responses/OpenAIError"}

  /v1/responses/{id}/input_items:
    get:
      operationId: listInputItems
      summary: List a stored response's own input
      security: [{key: []}]
      parameters:
        - {name: id, in: path, required: true, schema: {type: string}}
        - {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 100, default: 20}}
        - {name: order, in: query, schema: {type: string, enum: [asc, desc], default: desc}}
        - {name: after, in: query, schema: {type: string}}
      responses:
        "200": {description: One page of items.}
        default: {$ref: "#/components/responses/OpenAIError"}

  /v1/models:
    get:
      operationId: listModels
      summary: List the names that model takes
      security: [{key: []}]
      responses:
        "200": {description: The models.}
        default: {$ref: "#/components/responses/OpenAIError"}

  /v1/models/{name}:
    parameters: [{name: name, in: path, required: true, schema: {type: string}}]
    get:
      operationId: readModel
      summary: Tell whether model takes a name
      security: [{key: []}]
      responses:
        "200": {description: The model.}
        default: {$ref: "#/components/responses/OpenAIError"}

  /api/config:
    get:
      operationId: browserConfig
      summary: Tell a browser where to call
      security: []
      responses:
        "200":
          description: The address of the voice websocket.
          content:
            application/json:
              schema:
                type: object
                required: [realtimeUrl]
                properties:
                  realtimeUrl: {type: string}
        default: {$ref: "#/components/responses/Error"}

  /:
    get:
      operationId: console
      summary: The console's page
      security: []
      responses:
        "200": {description: HTML.}

  /console/{file}:
    get:
      operationId: consoleFile
      summary: A script, style sheet or image of the console
      security: []
      parameters: [{name: file, in: path, required: true, schema: {type: string}}]
      responses:
        "200": {description: The file.}
        default: {$ref: "#/components/responses/Error"}

  /api/console:
    post:
      operationId: consoleSetup
      summary: Tell the console what to offer
      description: A POST, so that a browser says which page asks. Only the demo's own page gets a key.
      security: []
      responses:
        "200":
          description: What is configured.
          content:
            application/json:
              schema:
                type: object
                required: [voice, login, publicLogin]
                properties:
                  voice: {type: boolean}
                  login: {type: boolean}
                  publicLogin: {type: boolean}
                  key: {type: string}
                  callers: {type: array, items: {type: object, properties: {name: {type: string}, login: {type: string}}}}
                  examples: {type: array, items: {type: string}}
        default: {$ref: "#/components/responses/Error"}

  /mcp:
    post:
      operationId: sendMCPMessage
      summary: Send a JSON-RPC message to the MCP front door
      security: [{key: []}]
      requestBody:
        required: true
        content:
          application/json:
            schema: {type: [object, array]}
      responses:
        "200":
          description: The response, as a stream if notifications come before it.
          content:
            application/json: {}
            text/event-stream: {}
        "202": {description: The message needs no response.}
        "400": {description: "A JSON-RPC error: the message is malformed, or its headers do not match it."}
        default: {$ref: "#/components/responses/Error"}
    get:
      operationId: listenForMCPChanges
      summary: Hear of changed lists, as clients before revision 2026-07-28 do
      security: [{key: []}]
      responses:
        "200":
          description: A stream of notifications.
          content:
            text/event-stream: {}
        default: {$ref: "#/components/responses/Error"}
    delete:
      operationId: endMCPSession
      summary: End an MCP session
      security: [{key: []}]
      responses:
        "204": {description: The door keeps nothing of a session.}
        default: {$ref: "#/components/responses/Error"}

  /healthz:
    get:
      operationId: alive
      summary: Is the process alive?
      security: []
      responses:
        "200": {description: It is.}

  /readyz:
    get:
      operationId: ready
      summary: Does it take new work?
      security: []
      responses:
        "200": {description: The store is open and no shutdown has begun.}
        default: {$ref: "#/components/responses/Error"}

  /api/operator/actors:
    get:
      operationId: listActors
      summary: List the actors
      security: [{key: []}]
      parameters:
        - {name: kind, in: query, schema: {enum: [mcp_server, child, speech, conversation]}}
        - {name: view, in: query, schema: {enum: [busy, ended]}}
        - {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 1000, default: 100}}
        - {name: cursor, in: query, schema: {type: string}}
      responses:
        "200":
          description: A page; operations.md describes the rows.
          content:
            application/json:
              schema:
                type: object
                properties:
                  node: {type: string}
                  counts: {type: object, additionalProperties: {type: integer}}
                  actors: {type: array, items: {type: object, additionalProperties: true}}
                  next_cursor: {type: string}
                  members: {type: array, items: {type: object, additionalProperties: true}, description: Only in a cluster.}
        default: {$ref: "#/components/responses/Error"}

  /api/operator/summary:
    get:
      operationId: summarize
      summary: Show recent load and latency
      security: [{key: []}]
      responses:
        "200":
          description: The last three minutes.
          content:
            application/json:
              schema:
                type: object
                properties:
                  node: {type: string}
                  counts: {type: object, additionalProperties: {type: integer}}
                  busy: {type: integer}
                  interval_s: {type: number}
                  points: {type: array, items: {type: object, additionalProperties: true}}
        default: {$ref: "#/components/responses/Error"}

  /api/operator/servers:
    get:
      operationId: listServers
      summary: Show each MCP server's health
      security: [{key: []}]
      responses:
        "200":
          description: The servers, in name order.
          content:
            application/json:
              schema:
                type: object
                properties:
                  servers: {type: array, items: {type: object, additionalProperties: true}}
        default: {$ref: "#/components/responses/Error"}

  /api/operator/servers/{id}/start:
    post:
      operationId: startServer
      summary: Put a server back in service
      security: [{key: []}]
      parameters:
        - {name: id, description: The server's name., in: path, required: true, schema: {type: string}}
      responses:
        "204": {description: It is up.}
        default: {$ref: "#/components/responses/Error"}

  /api/operator/servers/{id}/stop:
    post:
      operationId: stopServer
      summary: Take a server out of service
      security: [{key: []}]
      parameters:
        - {name: id, description: The server's name., in: path, required: true, schema: {type: string}}
      responses:
        "204": {description: Its calls and processes have ended.}
        default: {$ref: "#/components/responses/Error"}

  /api/operator/conversations/{id}:
    delete:
      operationId: endConversation
      summary: End and erase anyone's conversation
      security: [{key: []}]
      parameters:
        - {name: id, in: path, required: true, schema: {type: string}}
      responses:
        "204": {description: It is gone.}
        default: {$ref: "#/components/responses/Error"}

  /api/operator/conversations/{id}/timeline:
    get:
      operationId: showTimeline
      summary: Show a conversation's recent turns
      security: [{key: []}]
      parameters:
        - {name: id, in: path, required: true, schema: {type: string}}
      responses:
        "200":
          description: The turns, oldest first, without their words.
          content:
            application/json:
              schema:
                type: object
                properties:
                  turns: {type: array, items: {type: object, additionalProperties: true}}
        default: {$ref: "#/components/responses/Error"}

  /api/operator/conversations/{id}/transcript:
    get:
      operationId: exportConversation
      summary: Export anyone's conversation
      security: [{key: []}]
      parameters:
        - {name: id, in: path, required: true, schema: {type: string}}
      responses:
        "200":
          description: The whole history. The export is logged.
          content:
            application/json:
              schema:
                type: object
                properties:
                  conversation_id: {type: string}
                  caller: {type: object, additionalProperties: true}
                  generation: {type: integer}
                  last_turn: {type: integer}
                  messages: {type: array, items: {type: object, additionalProperties: true}}
        default: {$ref: "#/components/responses/Error"}

  /metrics:
    get:
      operationId: metrics
      summary: Show metrics
      security: [{key: []}]
      responses:
        "200": {description: The Prometheus text format., content: {text/plain: {schema: {type: string}}}}
        default: {$ref: "#/components/responses/Error"}

  /debug/pprof/{profile}:
    get:
      operationId: profile
      summary: Take a Go profile
      security: [{key: []}]
      parameters:
        - {name: profile, in: path, required: true, schema: {type: string, examples: [profile, heap, goroutine, trace]}}
      responses:
        "200": {description: A profile for go tool pprof.}
        default: {$ref: "#/components/responses/Error"}

components:
  securitySchemes:
    key: {type: http, scheme: bearer, description: An API key or a JWT.}
    token: {type: http, scheme: bearer, description: A conversation's token.}
    cookie: {type: apiKey, in: cookie, name: vocero_session}

  parameters:
    Conversation: {name: X-Vocero-Conversation, in: header, required: true, schema: {type: string}}

  responses:
    Answer:
      description: The assistant's answer.
      content:
        application/json:
          schema:
            type: object
            required: [answer]
            properties:
              answer: {type: string}
        text/event-stream:
          schema:
            type: string
            description: The events delta, tool.started and tool.finished, then one done or error.
    Approval:
      description: A call waits for the caller's approval.
      content:
        application/json:
          schema:
            type: object
            required: [approval]
            properties:
              approval:
                type: object
                required: [id, name, arguments]
                properties:
                  id: {type: string}
                  name: {type: string}
                  arguments: {type: object, additionalProperties: true}
    OpenAIError:
      description: A refusal or a failure, in OpenAI's shape.
      content:
        application/json:
          schema:
            type: object
            required: [error]
            properties:
              error:
                type: object
                required: [type, code, param, message]
                properties:
                  type: {type: string, examples: [invalid_request_error]}
                  code: {type: string, examples: [unsupported_parameter]}
                  param: {type: [string, "null"], examples: ["tools[0].type"]}
                  message: {type: string}
    Error:
      description: A refusal or a failure.
      content:
        application/json:
          schema:
            type: object
            required: [error]
            properties:
              error:
                type: object
                required: [code, message]
                properties:
                  code: {type: string, examples: [stale_turn]}
                  message: {type: string}
