openapi: 3.1.0
info:
  title: tcdispatch
  version: "1"
  description: >
    The API of one client's console. Lists come from that client's record, not from Teamcenter; `coverage` says how far the two may differ.
    Secrets in a request's text are masked. Later releases may add fields.
servers: [{url: /api/v1}]
security: [{token: []}]

paths:
  /openapi.yaml:
    get:
      operationId: getOpenAPI
      summary: This file
      responses:
        "200": {description: The file, content: {text/plain: {schema: {type: string}}}}
        default: {$ref: "#/components/responses/Error"}
  /overview:
    get:
      operationId: getOverview
      summary: Counts, waits and the trend
      parameters:
        - {name: range, in: query, schema: {enum: [10m, 1h, 24h], default: 10m}}
      responses:
        "200": {description: The overview, content: {application/json: {schema: {$ref: "#/components/schemas/Overview"}}}}
        default: {$ref: "#/components/responses/Error"}
  /installation:
    get:
      operationId: getInstallation
      summary: The parts, with their slots, seats and services
      responses:
        "200": {description: The installation, content: {application/json: {schema: {$ref: "#/components/schemas/Installation"}}}}
        default: {$ref: "#/components/responses/Error"}
  /requests:
    get:
      operationId: listRequests
      summary: Requests, newest first
      parameters:
        - {name: state, in: query, description: States or phases, schema: {type: array, items: {type: string}}}
        - {name: service, in: query, description: PROVIDER/service, schema: {type: string}}
        - {name: user, in: query, description: "The requester: the owner or, for a successor or repeat, the owner of its original", schema: {type: string}}
        - {name: search, in: query, description: "Words that must each be in the task id, uid, first object, service, owner or start of the reason", schema: {type: string}}
        - {name: offset, in: query, schema: {type: integer, minimum: 0, default: 0}}
        - {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 1000, default: 50}}
      responses:
        "200": {description: One page, content: {application/json: {schema: {$ref: "#/components/schemas/Listing"}}}}
        default: {$ref: "#/components/responses/Error"}
  /requests/{id}:
    get:
      operationId: getRequest
      summary: One request in full
      description: One that is not on record is read from Teamcenter by its task id.
      parameters: [{$ref: "#/components/parameters/id"}]
      responses:
        "200": {description: The request, content: {application/json: {schema: {$ref: "#/components/schemas/Request"}}}}
        default: {$ref: "#/components/responses/Error"}
  /requests/{id}/explain:
    get:
      operationId: explainRequest
      summary: Why a request is where it is
      parameters: [{$ref: "#/components/parameters/id"}]
      responses:
        "200": {description: The explanation, content: {application/json: {schema: {$ref: "#/components/schemas/Explanation"}}}}
        default: {$ref: "#/components/responses/Error"}
  /requests/{id}/log:
    get:
      operationId: getLog
      summary: A request's log, if it is in this client's log folder
      parameters:
        - {$ref: "#/components/parameters/id"}
        - {name: Range, in: header, description: "To follow the log, as in bytes=1024-", schema: {type: string}}
      responses:
        "200": {description: The log, content: {text/plain: {schema: {type: string}}}}
        "206": {description: Part of the log, content: {text/plain: {schema: {type: string}}}}
        "416": {description: The log has not grown that far}
        default: {$ref: "#/components/responses/Error"}
  /actions/{action}:
    post:
      operationId: changeRequests
      summary: Cancel, resubmit or delete up to 5,000 requests
      parameters:
        - {name: action, in: path, required: true, schema: {enum: [cancel, resubmit, delete]}}
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/Selection"}}}
      responses:
        "200": {description: What was done. Each result may hold its own error., content: {application/json: {schema: {$ref: "#/components/schemas/Plan"}}}}
        default: {$ref: "#/components/responses/Error"}
  /controls/{control}:
    post:
      operationId: control
      summary: Pause or resume services; drain a module, or undo that
      parameters:
        - {name: control, in: path, required: true, schema: {enum: [pause, resume, drain, undrain]}}
        - {name: service, in: query, description: "For pause and resume; without it, all services", schema: {type: string}}
        - {name: module, in: query, description: For drain and undrain, schema: {type: string}}
      responses:
        "200": {description: The controls now, content: {application/json: {schema: {$ref: "#/components/schemas/Controls"}}}}
        default: {$ref: "#/components/responses/Error"}

webhooks:
  event:
    post:
      summary: What a client posts to Service.Webhook.URL
      security: []
      requestBody:
        content: {application/json: {schema: {$ref: "#/components/schemas/Event"}}}
      responses:
        2XX: {description: Taken}
        5XX: {description: "Tried again, as are 429 and no answer"}

components:
  securitySchemes:
    token: {type: http, scheme: bearer, description: "The output of `tcdispatch console --token`"}
  parameters:
    id: {name: id, in: path, required: true, description: A task id or uid, schema: {type: string}}
  responses:
    Error:
      description: 400 bad input, 401 no login, 403 a change from another site, 404 no such request, 503 Teamcenter or the scheduler is away
      content: {application/json: {schema: {$ref: "#/components/schemas/Error"}}}
  schemas:
    Error:
      type: object
      properties:
        error: {type: string}
    Time: {type: string, format: date-time}
    Counts: {type: object, description: Requests by state, additionalProperties: {type: integer}}
    Strings: {type: [array, "null"], items: {type: string}}
    Ref:
      type: object
      properties:
        uid: {type: string}
        type: {type: string}
    Coverage:
      type: object
      properties:
        checked: {$ref: "#/components/schemas/Time", description: When Teamcenter last listed the requests that have not ended}
        unread: {type: integer, description: Requests that are new or have changed in Teamcenter and are yet to be read}
        partial: {type: boolean, description: There are more requests than the record holds}
    Summary:
      type: object
      properties:
        uid: {type: string}
        taskId: {type: string}
        service: {type: string}
        state: {type: string}
        priority: {type: integer}
        owner: {type: string}
        object: {type: string, description: The first primary object}
        reason: {type: string, description: The start of what was said of its end}
        created: {$ref: "#/components/schemas/Time"}
        changed: {$ref: "#/components/schemas/Time"}
    Listing:
      type: object
      properties:
        requests: {type: array, items: {$ref: "#/components/schemas/Summary"}}
        total: {type: integer}
        offset: {type: integer}
        limit: {type: integer}
        coverage: {$ref: "#/components/schemas/Coverage"}
    Explanation:
      type: object
      properties:
        taskId: {type: string}
        state: {type: string}
        owner: {enum: [client, scheduler, module, Teamcenter, another dispatcher, nobody]}
        name: {type: string, description: "Which client, module or installation"}
        cause: {type: string, description: A stable name. The runbook lists them.}
        reason: {type: string}
        remedy: {type: string}
        place: {type: integer, description: "Its place in line for a slot or a seat, from 1"}
        deadline: {$ref: "#/components/schemas/Time", description: When the watchdog stops the translator}
        progress: {type: number, minimum: 0, maximum: 1, description: What a running translator last said of its work}
        note: {type: string}
    Attempt:
      type: object
      properties:
        attempt: {type: integer}
        module: {type: string}
        started: {$ref: "#/components/schemas/Time"}
        timeout: {type: integer, description: "The watchdog's limit for each try, in nanoseconds"}
        deadline: {$ref: "#/components/schemas/Time"}
        progress: {type: number, minimum: 0, maximum: 1}
        note: {type: string}
        stall: {type: string, description: "Why the module waits for the scheduler, with no translator running"}
    Request:
      type: object
      properties:
        uid: {type: string}
        taskId: {type: string}
        service: {type: string}
        type: {type: string}
        state: {type: string}
        phase: {enum: [initial, in progress, success, failure, neither, ""]}
        priority: {type: integer}
        owner: {type: string}
        group: {type: string}
        primary: {type: [array, "null"], items: {$ref: "#/components/schemas/Ref"}}
        secondary: {type: [array, "null"], items: {$ref: "#/components/schemas/Ref"}}
        primaryNames: {$ref: "#/components/schemas/Strings"}
        secondaryNames: {$ref: "#/components/schemas/Strings"}
        args: {type: object, additionalProperties: {type: string}}
        dataFiles: {type: object, additionalProperties: {$ref: "#/components/schemas/Ref"}}
        history:
          type: array
          items:
            type: object
            properties:
              state: {type: string}
              time: {$ref: "#/components/schemas/Time"}
        created: {$ref: "#/components/schemas/Time"}
        modified: {$ref: "#/components/schemas/Time"}
        start: {$ref: "#/components/schemas/Time"}
        end: {$ref: "#/components/schemas/Time"}
        interval: {type: integer, description: Seconds between repeats}
        explanation: {$ref: "#/components/schemas/Explanation"}
        attempts: {type: array, items: {$ref: "#/components/schemas/Attempt"}}
        survivor: {type: string, description: The task id of the request that does a duplicate's work}
    Selection:
      type: object
      description: Either ids, or at least one filter.
      additionalProperties: false
      properties:
        ids: {$ref: "#/components/schemas/Strings"}
        states: {$ref: "#/components/schemas/Strings"}
        service: {type: string}
        user: {type: string}
        search: {type: string}
        dryRun: {type: boolean, description: Change nothing}
    Plan:
      type: object
      properties:
        action: {type: string}
        requests: {type: array, description: As they were before, items: {$ref: "#/components/schemas/Summary"}}
        skipped: {type: integer, description: Selected requests whose state the action does not apply to}
        left: {type: integer, description: Requests beyond the limit of one action}
        coverage: {$ref: "#/components/schemas/Coverage", description: Of the record from which a filter picked}
        results:
          type: array
          items:
            type: object
            properties:
              taskId: {type: string}
              state: {type: string}
              removed: {type: boolean}
              error: {type: string}
    Overview:
      type: object
      properties:
        counts: {$ref: "#/components/schemas/Counts"}
        services:
          type: array
          items:
            type: object
            properties:
              service: {type: string}
              counts: {$ref: "#/components/schemas/Counts"}
        waits:
          type: array
          description: Waiting requests by service and cause, the longest wait first
          items:
            type: object
            properties:
              service: {type: string}
              count: {type: integer}
              since: {$ref: "#/components/schemas/Time"}
              explanation: {$ref: "#/components/schemas/Explanation"}
              stalled: {type: boolean}
        trend:
          type: array
          description: 60 equal steps
          items:
            type: object
            properties:
              start: {$ref: "#/components/schemas/Time"}
              succeeded: {type: integer}
              failed: {type: integer}
              other: {type: integer}
              unclaimed: {type: integer}
              inProgress: {type: integer}
              sampled: {type: boolean, description: Whether unclaimed and inProgress were measured}
        coverage: {$ref: "#/components/schemas/Coverage"}
    Controls:
      type: object
      properties:
        allPaused: {type: boolean}
        paused: {$ref: "#/components/schemas/Strings"}
        drained: {$ref: "#/components/schemas/Strings"}
    Part:
      type: object
      description: What a process says of itself. Fields that are not listed are for the other parts.
      additionalProperties: true
      properties:
        name: {type: string}
        started: {$ref: "#/components/schemas/Time"}
        problem: {type: string}
        warning: {type: string, description: A fault that does not stop its work yet}
        draining: {type: boolean}
        held: {type: integer, description: Requests in a client's hands}
        slots: {type: integer}
        running:
          type: array
          items:
            type: object
            properties:
              taskId: {type: string}
              service: {type: string}
              licence: {type: string}
              started: {$ref: "#/components/schemas/Time"}
    Installation:
      type: object
      properties:
        installation: {type: string}
        schedulerAway: {type: string, description: Why only this client is listed}
        clients: {type: array, items: {$ref: "#/components/schemas/Part"}}
        schedulers: {type: array, items: {$ref: "#/components/schemas/Part"}}
        modules: {type: array, items: {$ref: "#/components/schemas/Part"}}
        pools:
          type: array
          items:
            type: object
            properties:
              name: {type: string}
              seats: {type: integer}
              inUse: {type: integer}
        services:
          type: array
          items:
            type: object
            properties:
              service: {type: string}
              slots: {type: integer}
              outputNeeded: {type: boolean}
              licence: {type: string}
              running: {type: integer}
              unclaimed: {type: integer, description: The longest backlog that a client knows of}
              paused: {type: boolean}
              refusal: {type: string, description: Why no client claims it}
        controls: {$ref: "#/components/schemas/Controls"}
    Event:
      allOf: [{$ref: "#/components/schemas/Explanation"}]
      type: object
      properties:
        format: {const: 1}
        id: {type: string, description: The same in a post that is repeated}
        time: {$ref: "#/components/schemas/Time"}
        event: {enum: [request.ended, request.stalled, login.refused]}
        text: {type: string}
        installation: {type: string}
        client: {type: string}
        service: {type: string}
        user: {type: string}
        phase: {enum: [success, failure, neither]}
        count: {type: integer, description: The requests in a stall}
