scenario: A later mock replaces the earlier, and answers while the clock advances
deploy: ../diagrams/order.bpmn
steps:
  - mockDecision: discount
    output: [1, two]
  - mockProcess: shipping
  - mockWorker: payment
    code: DECLINED
  - mockWorker: payment
    variables: {paid: true}
  - start: order
    variables: {id: "7"}
  - complete: approve
    exampleData: true
  - fail: {name: Approve order, kind: TASK_LISTENER}
    backoff: 1m
  - mockWorker: audit
  - expect: {task: {which: approve, state: completing}}
  - advance: 49h
  - expect:
      variables: {discount: [1, two], paid: true, approved: true}
      instances: {shipping: 1}
      sequence: [charge, {name: Approve order}, lost]
      decision: {id: discount, output: [1, two]}
