openapi: 3.0.3
info:
  title: Belay
  version: "1"
  description: >-
    What Belay has beyond Camunda 8's REST API, which it serves under /v2: interventions by people,
    batches of them, and the record of every failure and decision. A field or parameter that is not
    described here is refused. Later versions may add fields to responses.
servers:
  - url: /belay/v1
security: [{}, basic: [], bearer: []]

paths:
  /process-instances/{key}/intervention:
    post:
      operationId: interveneInInstance
      summary: Suspend, resume, compensate or terminate the root of an instance
      parameters: [$ref: "#/components/parameters/Key"]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              required: [action]
              properties:
                action: {type: string, enum: [suspend, resume, compensate, terminate]}
                reason: {$ref: "#/components/schemas/Reason"}
      responses:
        "204": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Problem"}

  /process-instances/{key}/position:
    get:
      operationId: getPosition
      summary: Show the active elements of an instance, and what each waits for
      parameters: [$ref: "#/components/parameters/Key", $ref: "#/components/parameters/Limit"]
      responses:
        "200":
          description: Each element comes before those inside it, called instances included. An instance that has ended has none.
          content:
            application/json:
              schema:
                type: object
                required: [tokens, more, suspended]
                properties:
                  tokens: {type: array, items: {$ref: "#/components/schemas/Token"}}
                  more: {$ref: "#/components/schemas/More"}
                  suspended: {type: boolean}
        default: {$ref: "#/components/responses/Problem"}

  /process-instances/{key}/history:
    get:
      operationId: getHistory
      summary: Tell what has happened in an instance and in those that it called
      parameters:
        - $ref: "#/components/parameters/Key"
        - $ref: "#/components/parameters/Limit"
        - {name: after, in: query, description: Skip the entries up to this number., schema: {type: integer, minimum: 0}}
      responses:
        "200":
          description: The entries, in order.
          content:
            application/json:
              schema:
                type: object
                required: [entries, more]
                properties:
                  entries: {type: array, items: {$ref: "#/components/schemas/Entry"}}
                  more: {$ref: "#/components/schemas/More"}
        default: {$ref: "#/components/responses/Problem"}

  /recordings/search:
    post:
      operationId: searchRecordings
      summary: Read histories as they are stored, for belay rehearse
      description: Only Belay's own command line is meant to call this. The shapes may change with any version.
      requestBody: {content: {application/json: {schema: {type: object}}}}
      responses:
        "200":
          description: A page of histories, newest first, and the query for the next.
          content: {application/json: {schema: {type: object}}}
        default: {$ref: "#/components/responses/Problem"}

  /recordings/files/{key}:
    get:
      operationId: getRecordedFile
      summary: Read a deployed file that a history needs, for belay rehearse
      description: Only Belay's own command line is meant to call this. The shape may change with any version.
      parameters:
        - $ref: "#/components/parameters/Key"
      responses:
        "200":
          description: The file, even if its definitions have been deleted.
          content: {application/json: {schema: {type: object}}}
        default: {$ref: "#/components/responses/Problem"}

  /process-instances/{key}/result:
    get:
      operationId: getResult
      summary: Read the result of a root instance, or wait for it
      description: The answer is 409 with the cause if the instance was terminated, and 504 if it is still running.
      parameters:
        - $ref: "#/components/parameters/Key"
        - {name: requestTimeout, in: query, description: Milliseconds to wait; 0 is the default., schema: {type: integer, minimum: 0, default: 15000}}
      responses:
        "200":
          description: The instance has completed.
          content:
            application/json:
              schema:
                type: object
                required: [processInstanceKey, processDefinitionKey, processDefinitionId, processDefinitionVersion, variables]
                properties:
                  processInstanceKey: {$ref: "#/components/schemas/Key"}
                  processDefinitionKey: {$ref: "#/components/schemas/Key"}
                  processDefinitionId: {type: string}
                  processDefinitionVersion: {type: integer}
                  variables: {$ref: "#/components/schemas/Variables"}
        default: {$ref: "#/components/responses/Problem"}

  /element-instances/{key}/intervention:
    post:
      operationId: intervene
      summary: Apply an action to an element, and close its incident
      parameters: [$ref: "#/components/parameters/Key"]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              required: [action]
              properties:
                action: {type: string, enum: [incident, continue, restart, reoffer, reallocate, complete, fail, throw, suspend, compensate, terminate]}
                variables: {$ref: "#/components/schemas/Variables"}
                assignee: {type: string, description: The new assignee or worker for reallocate.}
                candidateGroups: {$ref: "#/components/schemas/Candidates"}
                candidateUsers: {$ref: "#/components/schemas/Candidates"}
                errorCode: {type: string, description: The code for throw.}
                skipped: {type: boolean, description: "For complete: the work was not really done, so is never undone."}
                reason: {$ref: "#/components/schemas/Reason"}
      responses:
        "204": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Problem"}

  /element-instances/{key}/failure:
    post:
      operationId: reportFailure
      summary: Report a failure against a running element, for its policy to answer
      parameters: [$ref: "#/components/parameters/Key"]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              required: [message]
              properties:
                message: {type: string}
                kind: {$ref: "#/components/schemas/FailureKind"}
      responses:
        "204": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Problem"}

  /user-tasks/{key}/start:
    post:
      operationId: startUserTask
      summary: Mark an assigned user task as started
      parameters: [$ref: "#/components/parameters/Key"]
      responses:
        "204": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Problem"}

  /incidents/{key}/retry:
    post:
      operationId: retryIncident
      summary: Fix the data, restore retries and resolve an incident, in one commit
      parameters: [$ref: "#/components/parameters/Key"]
      requestBody:
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              properties:
                variables: {$ref: "#/components/schemas/Variables"}
                retries: {$ref: "#/components/schemas/Retries"}
                reason: {$ref: "#/components/schemas/Reason"}
      responses:
        "200":
          description: The step was tried again, and has failed again at once. This is its new incident.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/FailedAgain"}
        "204": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Problem"}

  /incidents/groups:
    get:
      operationId: groupIncidents
      summary: Count open incidents by process, element, kind and cause
      parameters:
        - $ref: "#/components/parameters/Limit"
        - {name: processDefinitionId, in: query, schema: {type: string}}
        - {name: elementId, in: query, schema: {type: string}}
        - {name: failureKind, in: query, schema: {$ref: "#/components/schemas/FailureKind"}}
        - {name: jobType, in: query, schema: {type: string}}
      responses:
        "200":
          description: The largest groups come first.
          content:
            application/json:
              schema:
                type: object
                required: [items]
                properties:
                  items: {type: array, items: {$ref: "#/components/schemas/IncidentGroup"}}
        default: {$ref: "#/components/responses/Problem"}

  /report:
    get:
      operationId: getReport
      summary: Say where a process's time went in a period, how its instances ended, and what failed
      parameters:
        - {name: processDefinitionId, in: query, required: true, schema: {type: string}}
        - {name: processDefinitionVersion, in: query, description: "Without it, all versions together.", schema: {type: integer, minimum: 0}}
        - {name: from, in: query, description: "Without it, from the first figure on.", schema: {type: string, format: date-time}}
        - {name: to, in: query, description: "Without it, until now.", schema: {type: string, format: date-time}}
      responses:
        "200":
          description: The figures, which also count instances that have been deleted.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Report"}
        default: {$ref: "#/components/responses/Problem"}

  /batches:
    post:
      operationId: createBatch
      summary: Apply an action to every match of a filter
      description: >-
        The matches are fixed at once. Each gets the action exactly once, between other work and also after a restart.
        retry is for open incidents; suspend, resume, compensate and terminate are for the roots of the matching
        instances; report (a failure) and the other actions are for active elements. Beside filter, action, dryRun and counted,
        the body may hold the fields that the action's request for one target has, and no others.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              required: [filter, action]
              properties:
                filter: {$ref: "#/components/schemas/BatchFilter"}
                action:
                  type: string
                  enum: [retry, report, resume, incident, continue, restart, reoffer, reallocate, complete, fail, throw, suspend, compensate, terminate]
                dryRun: {type: boolean, description: Only count the matches.}
                counted: {type: string, description: "That of a dry run. The batch takes exactly its matches, and skips those that no longer match."}
                variables: {$ref: "#/components/schemas/Variables"}
                retries: {$ref: "#/components/schemas/Retries"}
                assignee: {type: string}
                candidateGroups: {$ref: "#/components/schemas/Candidates"}
                candidateUsers: {$ref: "#/components/schemas/Candidates"}
                errorCode: {type: string}
                skipped: {type: boolean}
                message: {type: string}
                kind: {$ref: "#/components/schemas/FailureKind"}
                reason: {$ref: "#/components/schemas/Reason"}
      responses:
        "200": {$ref: "#/components/responses/Batch"}
        default: {$ref: "#/components/responses/Problem"}
    get:
      operationId: listBatches
      summary: List batches, those that /v2 started too
      parameters: [$ref: "#/components/parameters/State", $ref: "#/components/parameters/Cursor", $ref: "#/components/parameters/Limit"]
      responses:
        "200":
          description: The highest key comes first.
          content:
            application/json:
              schema:
                type: object
                required: [items, page]
                properties:
                  items: {type: array, items: {$ref: "#/components/schemas/Batch"}}
                  page: {$ref: "#/components/schemas/Page"}
        default: {$ref: "#/components/responses/Problem"}

  /batches/{key}:
    get:
      operationId: getBatch
      summary: Show a batch's progress
      parameters: [$ref: "#/components/parameters/Key"]
      responses:
        "200": {$ref: "#/components/responses/Batch"}
        default: {$ref: "#/components/responses/Problem"}

  /batches/{key}/items:
    get:
      operationId: listBatchItems
      summary: List a batch's matches, with what became of each
      parameters:
        - $ref: "#/components/parameters/Key"
        - $ref: "#/components/parameters/State"
        - $ref: "#/components/parameters/Cursor"
        - $ref: "#/components/parameters/Limit"
      responses:
        "200":
          description: The items, in the order of their turns.
          content:
            application/json:
              schema:
                type: object
                required: [items, page]
                properties:
                  items: {type: array, items: {$ref: "#/components/schemas/BatchItem"}}
                  page: {$ref: "#/components/schemas/Page"}
        default: {$ref: "#/components/responses/Problem"}

  /batches/{key}/cancellation:
    post:
      operationId: cancelBatch
      summary: End a batch; what it has done stays done
      parameters: [$ref: "#/components/parameters/Key"]
      responses:
        "204": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Problem"}

  /migrations/preview:
    post:
      operationId: previewMigration
      summary: Say how many running instances can move to a version, and why the others cannot
      description: It reads every chosen instance, and changes nothing.
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Migration"}
      responses:
        "200":
          description: The preview.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/MigrationPreview"}
        default: {$ref: "#/components/responses/Problem"}

  /migrations:
    post:
      operationId: startMigration
      summary: Move running instances to a version, in a batch
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Migration"}
      responses:
        "200": {$ref: "#/components/responses/Batch"}
        default: {$ref: "#/components/responses/Problem"}

  /job-types:
    get:
      operationId: listJobTypes
      summary: List the job types that have jobs, workers or settings, each followed by its hosts
      responses:
        "200":
          description: The job types.
          content:
            application/json:
              schema:
                type: object
                required: [items]
                properties:
                  items: {type: array, items: {$ref: "#/components/schemas/JobType"}}
        default: {$ref: "#/components/responses/Problem"}

  /job-types/{type}:
    get:
      operationId: getJobType
      summary: Get a job type's settings, backlog and breaker
      parameters: [$ref: "#/components/parameters/JobType", $ref: "#/components/parameters/Host"]
      responses:
        "200":
          description: The job type, also if it has never been used.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/JobType"}
        default: {$ref: "#/components/responses/Problem"}
    put:
      operationId: setJobSettings
      summary: Replace a job type's settings
      parameters: [$ref: "#/components/parameters/JobType", $ref: "#/components/parameters/Host"]
      requestBody:
        content:
          application/json:
            schema:
              type: object
              properties:
                paused: {type: boolean, description: No job is handed out.}
                maxActive: {type: integer, minimum: 0, maximum: 10000, description: The most jobs that workers hold at once.}
                perSecond: {type: integer, minimum: 0, maximum: 1000000, description: The most jobs that are handed out in a second.}
                breakAfter: {type: integer, minimum: 0, maximum: 1000, description: "The number of different jobs, from 2, that open the circuit breaker by failing in a row."}
                breakFor: {type: integer, minimum: 0, maximum: 86400000, description: The milliseconds between tries while it is open; 30000 by default.}
      responses:
        "204": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Problem"}

  /export:
    get:
      operationId: exportInstances
      summary: Stream the finished root instances
      description: >-
        Exports that each go on from the cursor of the one before, on any node, give every instance once.
        A cursor that cannot be honoured, after a restore or because retention has deleted what follows it, gets 409.
      parameters:
        - {name: after, in: query, description: The cursor of any line of an earlier export., schema: {type: string}}
        - {name: skipExpired, in: query, description: Go on even if retention has deleted instances that follow the cursor., schema: {type: boolean}}
        - {name: processDefinitionId, in: query, description: Only this process. A cursor holds for the choice that it was made with., schema: {type: string}}
        - {name: limit, in: query, description: The most instances; by default all., schema: {type: integer, minimum: 0}}
      responses:
        "200":
          description: JSON Lines. A line with a processInstanceKey is an ExportedInstance, and any other an ExportNote.
          content:
            application/x-ndjson: {}
        default: {$ref: "#/components/responses/Problem"}

  /variable-indexes:
    get:
      operationId: listVariableIndexes
      summary: List the variable names for which searches by value use an index
      responses:
        "200":
          description: The names.
          content:
            application/json:
              schema:
                type: object
                properties:
                  items:
                    type: array
                    items:
                      type: object
                      properties:
                        name: {type: string}
                        state: {type: string, enum: [BUILDING, READY, REMOVING]}
        default: {$ref: "#/components/responses/Problem"}

  /variable-indexes/{name}:
    parameters: [{name: name, in: path, required: true, schema: {type: string}}]
    put:
      operationId: indexVariable
      summary: Build an index for a variable's name in the background, unless it has one
      responses:
        "204": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Problem"}
    delete:
      operationId: removeVariableIndex
      summary: Remove the index for a variable's name
      responses:
        "204": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Problem"}

  /events:
    get:
      operationId: followEvents
      summary: Follow failures, decisions, incidents and the ends of failed instances
      description: With neither parameter, only what is yet to happen is sent. With 0, all that is stored.
      parameters:
        - {name: Last-Event-ID, in: header, description: Resume after this event. It overrides after., schema: {type: integer, minimum: 0}}
        - {name: after, in: query, description: Begin after this event., schema: {type: integer, minimum: 0}}
      responses:
        "200":
          description: Server-sent events. The data of each is an Entry, whose number is the event's id and counts all events.
          content:
            text/event-stream:
              schema: {type: string}
        default: {$ref: "#/components/responses/Problem"}

  /openapi.yaml:
    get:
      operationId: getDescription
      summary: Get this description
      responses:
        "200":
          description: OpenAPI 3.0.
          content:
            application/yaml: {}
        default: {$ref: "#/components/responses/Problem"}

components:
  securitySchemes:
    basic: {type: http, scheme: basic}
    bearer: {type: http, scheme: bearer}

  parameters:
    Key: {name: key, in: path, required: true, schema: {$ref: "#/components/schemas/Key"}}
    JobType: {name: type, in: path, required: true, schema: {type: string}}
    Host: {name: host, in: query, description: "For the REST connector's type, only the jobs that call this host.", schema: {type: string}}
    Limit: {name: limit, in: query, schema: {type: integer, minimum: 0, maximum: 10000, default: 1000}}
    State: {name: state, in: query, description: Only those in this state., schema: {type: string}}
    Cursor: {name: after, in: query, description: The endCursor of the page before., schema: {type: string}}

  responses:
    Batch:
      description: The batch.
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Batch"}
    Done:
      description: The change is on disk.
    Problem:
      description: A refusal or a failure. Nothing has changed, unless the status is 500 or 504.
      content:
        application/problem+json:
          schema:
            type: object
            required: [type, title, status, detail, instance]
            properties:
              type: {type: string}
              title: {type: string, example: INVALID_STATE}
              status: {type: integer}
              detail: {type: string}
              instance: {type: string, description: The request's path.}

  schemas:
    ExportedInstance:
      type: object
      required: [processInstanceKey, state, endDate, steps, cursor]
      properties:
        processInstanceKey: {type: string}
        processDefinitionId: {type: string}
        processDefinitionVersion: {type: integer}
        processDefinitionKey: {type: string}
        businessId: {type: string}
        tags: {type: array, items: {type: string}}
        state: {type: string, enum: [COMPLETED, TERMINATED, DELETED], description: Of one that was deleted before it was exported only the key and the end are known.}
        outcome: {type: string, description: The id of the end event that it reached.}
        outcomeName: {type: string}
        startDate: {type: string, format: date-time}
        endDate: {type: string, format: date-time}
        startedBy: {type: string}
        variables: {type: object, description: Those of the process as it ended. Only the last part has them.}
        steps: {type: array, items: {$ref: "#/components/schemas/ExportedStep"}}
        more: {type: boolean, description: Another part of the instance follows.}
        damage: {type: string, description: Why the rest of the history could not be read.}
        cursor: {type: string}
    ExportedStep:
      type: object
      required: [elementInstanceKey, elementId, type, state, startDate, endDate]
      properties:
        elementInstanceKey: {type: string}
        elementId: {type: string}
        elementName: {type: string}
        type: {type: string, description: As for an element instance. A called process has PROCESS.}
        state: {type: string, enum: [COMPLETED, TERMINATED]}
        startDate: {type: string, format: date-time}
        endDate: {type: string, format: date-time}
        actor: {type: string, description: "Who completed the task, sent the event or intervened."}
        worker: {type: string}
        attempts: {type: integer}
        undoes: {type: string, description: The id of the activity that the step compensated.}
        isWrapper: {type: boolean, description: The step only holds iterations or paths.}
        processInstanceKey: {type: string, description: Set in a called instance.}
        processDefinitionId: {type: string, description: Set in a called instance.}
        variables: {type: object, description: Set on a called process.}
    ExportNote:
      type: object
      required: [done, total]
      properties:
        done: {type: integer, description: The instances of any process that have been gone through.}
        total: {type: integer}
        end: {type: boolean, description: Set on the last line. A stream without it has broken off.}
        cursor: {type: string, description: On the last line.}
        problem: {type: object, description: "On the last line, if the export has failed."}
    Key: {type: string, pattern: "^-?[0-9]+$"}
    Time: {type: string, format: date-time}
    Variables: {type: object, additionalProperties: true}
    Reason: {type: string, description: "Why, for the history."}
    Retries: {type: integer, minimum: 0, description: "The job's new retries. Without it, a job that has none left gets the diagram's number."}
    Candidates: {type: array, items: {type: string}, description: The new candidates for reoffer.}
    More: {type: boolean, description: The limit has cut the list short.}
    FailureKind: {type: string, enum: [abort, timeout, unavailable, constraint, external, uncaught, unknown]}

    Token:
      type: object
      required: [elementInstanceKey, processInstanceKey, processDefinitionKey, elementId, elementType]
      properties:
        elementInstanceKey: {$ref: "#/components/schemas/Key"}
        scopeKey: {$ref: "#/components/schemas/Key"}
        processInstanceKey: {$ref: "#/components/schemas/Key"}
        processDefinitionKey: {$ref: "#/components/schemas/Key"}
        elementId: {type: string}
        elementName: {type: string}
        elementType: {type: string, example: SERVICE_TASK}
        isWrapper: {type: boolean, description: "A multi-instance body, or a path inside an ad-hoc subprocess."}
        children: {type: integer, description: The number of active elements directly inside.}
        joining: {type: array, items: {type: string}, description: The flows on which tokens wait at joins in this scope.}
        job:
          type: object
          required: [jobKey, type, kind, state, retries]
          properties:
            jobKey: {$ref: "#/components/schemas/Key"}
            type: {type: string}
            kind: {type: string, enum: [BPMN_ELEMENT, EXECUTION_LISTENER, TASK_LISTENER, AD_HOC_SUB_PROCESS]}
            state: {type: string, enum: [ready, locked, backing off, blocked, paused, ended]}
            retries: {type: integer}
            worker: {type: string}
            held: {type: string, description: Which setting of its type keeps it from being handed out now.}
            reservedFor: {type: string, description: The only worker that may take the job.}
            until: {$ref: "#/components/schemas/Time"}
        userTask:
          type: object
          required: [userTaskKey, state, started]
          properties:
            userTaskKey: {$ref: "#/components/schemas/Key"}
            state: {type: string, example: CREATED}
            assignee: {type: string}
            started: {type: boolean}
        incident:
          type: object
          required: [incidentKey, failureKind, errorType, errorMessage]
          properties:
            incidentKey: {$ref: "#/components/schemas/Key"}
            failureKind: {$ref: "#/components/schemas/FailureKind"}
            errorType: {type: string, example: JOB_NO_RETRIES}
            errorMessage: {type: string}
        waits:
          type: array
          items:
            type: object
            required: [kind]
            properties:
              kind: {type: string, enum: [message, signal, condition, timer, deadline, pickup]}
              eventId: {type: string}
              name: {type: string}
              correlationKey: {type: string}
              due: {$ref: "#/components/schemas/Time"}

    Entry:
      type: object
      description: One thing that happened. Only the fields that its type has are present.
      required: [number, time, type, text, processInstanceKey, processDefinitionKey, processDefinitionId, elementInstanceKey, elementId, elementType]
      properties:
        number: {type: integer}
        time: {$ref: "#/components/schemas/Time"}
        type: {type: string, example: action taken}
        text: {type: string, description: "What happened, in one sentence for people."}
        processInstanceKey: {$ref: "#/components/schemas/Key"}
        processDefinitionKey: {$ref: "#/components/schemas/Key"}
        processDefinitionId: {type: string}
        elementInstanceKey: {$ref: "#/components/schemas/Key"}
        elementId: {type: string}
        elementName: {type: string}
        elementType: {type: string, example: SERVICE_TASK}
        isWrapper: {type: boolean}
        iteration: {type: integer, description: Counts from 1.}
        sequenceFlowId: {type: string, description: The flow by which the token came.}
        undoes: {type: string, description: The activity that a compensation handler undoes.}
        key: {$ref: "#/components/schemas/Key"}
        name: {type: string, description: "The job's type, the name of the variable, message or signal, or the decision's id."}
        eventId: {type: string}
        value: {type: string, description: "A variable's JSON, cut short if it is long, or the report of a decision."}
        holder: {type: string, description: The worker or the assignee.}
        attempt: {type: integer}
        retries: {type: integer}
        until: {$ref: "#/components/schemas/Time"}
        failure:
          type: object
          required: [elementId]
          properties:
            kind: {type: string, description: "A FailureKind, or business for a BPMN error that was caught."}
            errorType: {type: string}
            code: {type: string}
            message: {type: string}
            elementId: {type: string}
            attempts: {type: integer}
            reporter: {type: string}
        action: {type: string}
        policy: {type: string, description: The property that chose the action.}
        policyElementId: {type: string, description: The element that has that property.}
        actor: {type: string, description: The person or client who did it.}
        reason: {type: string}
        target: {type: string, description: "The catch event, the new assignee or the handler process."}
        command: {type: integer, description: The number that a refused command got in the application's transaction.}

    JobType:
      type: object
      required: [type, paused, maxActive, perSecond, breakAfter, breakFor, backlog, active, workers, attempts, failures]
      properties:
        type: {type: string}
        host: {type: string}
        paused: {type: boolean}
        maxActive: {type: integer}
        perSecond: {type: integer}
        breakAfter: {type: integer}
        breakFor: {type: integer}
        inherited: {type: boolean, description: The host has the limits and the breaker of its type.}
        backlog: {type: integer, description: "The jobs that wait for a worker; for a host, those that have been held back."}
        waitingSince: {$ref: "#/components/schemas/Time"}
        active: {type: integer, description: The jobs that workers hold. For a host they are counted only under maxActive.}
        workers: {type: integer, description: Those that this node has seen in the last minute.}
        attempts: {type: integer, description: Those that ended on this node in the last one to two minutes.}
        failures: {type: integer, description: Those of the attempts that failed or timed out.}
        breaker: {type: string, enum: [closed, open, recovering]}
        held: {type: string, description: Why no job is handed out now.}

    FailedAgain:
      type: object
      required: [incidentKey, errorMessage]
      properties:
        incidentKey: {$ref: "#/components/schemas/Key"}
        errorMessage: {type: string}

    IncidentGroup:
      type: object
      required: [processDefinitionId, elementId, failureKind, errorType, errorMessage, cause, count, firstIncidentKey, firstTime, lastTime]
      properties:
        processDefinitionId: {type: string}
        elementId: {type: string}
        elementName: {type: string}
        failureKind: {$ref: "#/components/schemas/FailureKind"}
        errorType: {type: string}
        errorMessage: {type: string, description: "The message if all members have the same, and otherwise the cause."}
        cause: {type: string, description: "The message with a * for its numbers, ids and times."}
        jobType: {type: string}
        count: {type: integer}
        firstIncidentKey: {$ref: "#/components/schemas/Key"}
        firstTime: {$ref: "#/components/schemas/Time"}
        lastTime: {$ref: "#/components/schemas/Time"}

    BatchFilter:
      type: object
      description: >-
        All that is given must hold, and something must be. An action for elements needs one of elementId, jobType,
        assignee, failureKind, errorMessage and cause; the last three are those of an open incident.
      additionalProperties: false
      properties:
        processDefinitionId: {type: string}
        processDefinitionVersion: {type: integer}
        processInstanceKeys: {type: array, items: {$ref: "#/components/schemas/Key"}}
        startedAfter: {$ref: "#/components/schemas/Time"}
        startedBefore: {$ref: "#/components/schemas/Time"}
        elementId: {type: string}
        jobType: {type: string}
        assignee: {type: string}
        failureKind: {$ref: "#/components/schemas/FailureKind"}
        errorMessage: {type: string}
        cause: {type: string, description: "A group's cause, or the message of any of its members."}

    Batch:
      type: object
      description: A dry run has no key and no dates.
      required: [action, state, total, completed, skipped, failed]
      properties:
        batchKey: {$ref: "#/components/schemas/Key"}
        action: {type: string}
        actor: {type: string}
        state: {type: string, enum: [DRY_RUN, ACTIVE, SUSPENDED, CANCELED, COMPLETED, PARTIALLY_COMPLETED]}
        total: {type: integer}
        completed: {type: integer}
        skipped: {type: integer, description: The matches that were gone by their turn.}
        failed: {type: integer, description: "The matches that refused the action, or failed again at once."}
        selection: {type: string, description: "The filter, in words. A list of batches leaves out this, variables and reason."}
        variables: {$ref: "#/components/schemas/Variables"}
        reason: {$ref: "#/components/schemas/Reason"}
        counted: {type: string, description: Stands for the matches of a dry run.}
        startDate: {$ref: "#/components/schemas/Time"}
        endDate: {$ref: "#/components/schemas/Time"}

    Migration:
      type: object
      description: The filter must have a processDefinitionId. Instances that already run the target are left out.
      additionalProperties: false
      required: [filter]
      properties:
        filter: {$ref: "#/components/schemas/BatchFilter"}
        targetVersion: {type: integer, description: By default the latest.}
        mapping:
          type: object
          additionalProperties: {type: string}
          description: The new id of an element or flow, or "" to leave it unmapped. All others go to the one with the same id.
        renewJobs: {type: boolean, description: Replace each job for which the target has another type.}
        counted: {type: string, description: "That of a preview, with its targetVersion. The batch then takes only the instances that could move."}

    MigrationPreview:
      type: object
      required: [targetProcessDefinitionKey, targetVersion, running, canMove, obstacles, caveats, counted]
      properties:
        targetProcessDefinitionKey: {$ref: "#/components/schemas/Key"}
        targetVersion: {type: integer}
        running: {type: integer, description: The chosen instances that run another version.}
        canMove: {type: integer}
        obstacles: {type: array, items: {$ref: "#/components/schemas/Findings"}, description: Why the others cannot. An instance may count in several.}
        caveats: {type: array, items: {$ref: "#/components/schemas/Findings"}, description: What to know of those that can.}
        counted: {type: string, description: Stands for the instances that can move.}

    Findings:
      type: object
      required: [kind, text, instances, exampleProcessInstanceKey]
      properties:
        kind: {type: string, enum: [UNMAPPED, REFUSED, OLD_JOB_TYPE, RENEWED_JOB, OLD_INPUTS, OLD_SETTINGS, OLD_EVENT, CLOSED_EVENT, OLD_HANDLER]}
        elementId: {type: string}
        text: {type: string}
        instances: {type: integer}
        exampleProcessInstanceKey: {$ref: "#/components/schemas/Key"}

    Report:
      type: object
      required: [processDefinitionId, processDefinitionName, from, to, started, completed, terminated, incidents, time, outcomes, elements, timeline]
      properties:
        processDefinitionId: {type: string}
        processDefinitionName: {type: string, nullable: true}
        processDefinitionVersion: {type: integer}
        from: {type: string, format: date-time, description: "With to, the period that is covered: the one asked for, widened to whole minutes or hours."}
        to: {$ref: "#/components/schemas/Time"}
        started: {type: integer}
        completed: {type: integer}
        terminated: {type: integer}
        incidents: {type: integer}
        time: {$ref: "#/components/schemas/Durations"}
        outcomes:
          type: array
          description: The commonest come first.
          items:
            type: object
            required: [outcome, outcomeName, state, time]
            properties:
              outcome: {type: string, nullable: true, description: The id of the end event.}
              outcomeName: {type: string, nullable: true}
              state: {type: string, enum: [COMPLETED, TERMINATED]}
              time: {$ref: "#/components/schemas/Durations"}
        elements:
          type: array
          description: Those whose passes took longest in all come first.
          items:
            type: object
            required: [elementId, elementName, type, time, canceled, waiting, working, retries, failures, incidents, compensations]
            properties:
              elementId: {type: string}
              elementName: {type: string, nullable: true}
              type: {type: string}
              time: {$ref: "#/components/schemas/Durations"}
              canceled: {type: integer, description: "Of the passes that time counts, those that did not complete."}
              waiting: {$ref: "#/components/schemas/Durations"}
              working: {$ref: "#/components/schemas/Durations"}
              retries: {type: integer}
              failures: {type: integer}
              incidents: {type: integer}
              compensations: {type: integer}
        timeline:
          type: array
          items:
            type: object
            required: [from, to, started, completed, terminated, incidents]
            properties:
              from: {$ref: "#/components/schemas/Time"}
              to: {$ref: "#/components/schemas/Time"}
              started: {type: integer}
              completed: {type: integer}
              terminated: {type: integer}
              incidents: {type: integer}

    Durations:
      type: object
      description: A number of durations, in milliseconds. The percentiles are off by at most 1/32.
      required: [count, median, p95, mean]
      properties:
        count: {type: integer}
        median: {type: integer, format: int64}
        p95: {type: integer, format: int64}
        mean: {type: integer, format: int64}

    BatchItem:
      type: object
      required: [itemKey, processInstanceKey, rootProcessInstanceKey, state, processedDate, errorMessage]
      properties:
        itemKey: {$ref: "#/components/schemas/Key"}
        processInstanceKey: {$ref: "#/components/schemas/Key"}
        rootProcessInstanceKey: {$ref: "#/components/schemas/Key"}
        state: {type: string, enum: [ACTIVE, COMPLETED, SKIPPED, FAILED, CANCELED]}
        processedDate: {type: string, format: date-time, nullable: true}
        errorMessage: {type: string, nullable: true}

    Page:
      type: object
      required: [totalItems, hasMoreTotalItems, startCursor, endCursor]
      properties:
        totalItems: {type: integer, description: "All matches, counted up to 10,000."}
        hasMoreTotalItems: {type: boolean}
        startCursor: {type: string, nullable: true}
        endCursor: {type: string, nullable: true}
