package rest

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/belay-bpmn/belay/internal/testkit/nodetest"
)

// A step is "start PROCESS", "publish NAME KEY" or "complete TYPE", each with optional
// variables; or "throw TYPE CODE", "fail TYPE RETRIES" or "wait DURATION".
func TestPublicDiagramsRunOnEveryPath(t *testing.T) {
	const (
		booking      = "berndruecker+ticket-booking-camunda-8/ticket-booking.bpmn"
		payment      = "berndruecker+flowing-retail/payment.bpmn"
		cinema       = "NovatecConsulting+camunda-platform-8-cinema/reserve-tickets.bpmn"
		compensation = "ViktorIvanchenko+camunda-8-study/process-compensation-test-with-workers.bpmn"

		awaitPayment = `start ticket-booking; complete reserve-seats; complete retrieve-payment {"paymentRequestId":"p"}; `
		// The diagram's gateway never leads to the card, so these paths start at that task.
		cardFails  = `start payment@ServiceTask_10hm6pn {"traceId":"t"}; throw chargeCreditCard Error_PaymentError; complete noop; `
		charge     = `complete chargeCreditCard; complete emitEvent; complete paymentReceived`
		seatsFree  = `start BPMN_Cinema; complete check-seats {"seatsAvailable":true}; `
		seatsTaken = `start BPMN_Cinema {"reservationId":"r"}; complete check-seats {"seatsAvailable":false}; complete alt-seats; `
		sell       = `complete reserve-seats; complete issue-money; complete generate-ticket; complete send-ticket`
	)
	for _, test := range []struct{ name, file, steps, end string }{
		{"booked", booking, awaitPayment + `publish msg-payment-received p; complete generate-ticket`, "Event_1mqmjv4"},
		{"ticket retried", booking, awaitPayment + `publish msg-payment-received p; fail generate-ticket 2; complete generate-ticket`, "Event_1mqmjv4"},
		{"no seats", booking, `start ticket-booking; throw reserve-seats ErrorSeatsNotAvailable`, "Event_1ne48r4"},
		{"payment times out", booking, awaitPayment + `wait 29s; wait 1s`, "Event_05eni0s"},
		{"paid from credit", payment, `publish RetrievePaymentCommand c; complete noop; complete emitEvent; complete paymentReceived`, "EndEvent_0769is9"},
		{"card charged", payment, `start payment@ServiceTask_10hm6pn; ` + charge, "EndEvent_0769is9"},
		{"card updated", payment, cardFails + `publish Msg_CreditCardUpdated t; ` + charge, "EndEvent_0769is9"},
		{"card never updated", payment, cardFails + `wait 167h; wait 1h`, "EndEvent_1no2aoc"},
		{"seats reserved", cinema, seatsFree + sell, "Event_0lvcuy0"},
		{"other seats accepted", cinema, seatsTaken + `publish SeatsVerifiedByCustomer r; ` + sell, "Event_0lvcuy0"},
		{"other seats ignored", cinema, seatsTaken + `wait 2m; complete release-seats`, "Event_1h4s8iy"},
		{"transaction fails", cinema, seatsFree + `complete reserve-seats; throw issue-money Transaction_Error; complete release-seats`, "Event_1h4s8iy"},
		{"nothing undone", compensation, `start process-compensation-test-with-workers {"flag":false}`, "ee2"},
		{"undone in reverse", compensation, `start process-compensation-test-with-workers {"flag":true}; complete ca2-job; complete ca1-job`, "ee1"},
	} {
		t.Run(test.name, func(t *testing.T) {
			s, now := newServer(t), time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
			s.deploy(nodetest.Shared(t, "corpus/diagrams/"+test.file))
			s.play("wait 0s", &now)
			for step := range strings.SplitSeq(test.steps, "; ") {
				s.call("POST /v2/process-instances/search", `{"filter":{"state":"COMPLETED"}}`).want("items", "[]")
				s.play(step, &now)
			}
			s.call("POST /v2/process-instances/search", "").want("items.#", "1", "items.0.state", "COMPLETED")
			s.call("POST /v2/element-instances/search", `{"filter":{"type":"END_EVENT"}}`).want("items.#", "1", "items.0.elementId", test.end)
			s.call("POST /v2/incidents/search", "").want("items", "[]")
		})
	}
}

func (s *testServer) play(step string, now *time.Time) {
	s.t.Helper()
	words := append(strings.Fields(step), "{}")
	switch verb, name, argument := words[0], words[1], words[2]; verb {
	case "start":
		if process, element, ok := strings.Cut(name, "@"); ok {
			s.call("POST /v2/process-instances", fmt.Sprintf(`{"processDefinitionId":%q,"startInstructions":[{"elementId":%q}],"variables":%s}`, process, element, argument))
		} else {
			s.start(process, argument)
		}
	case "publish":
		s.call("POST /v2/messages/publication", fmt.Sprintf(`{"name":%q,"correlationKey":%q}`, name, argument))
	case "complete":
		s.call("POST /v2/jobs/"+s.take(name)+"/completion", `{"variables":`+argument+`}`)
	case "throw":
		s.call("POST /v2/jobs/"+s.take(name)+"/error", fmt.Sprintf(`{"errorCode":%q}`, argument))
	case "fail":
		s.call("POST /v2/jobs/"+s.take(name)+"/failure", `{"retries":`+argument+`}`)
	case "wait":
		duration, _ := time.ParseDuration(name)
		*now = now.Add(duration)
		s.call("PUT /v2/clock", fmt.Sprintf(`{"timestamp":%d}`, now.UnixMilli()))
	default:
		s.t.Fatalf("unknown step %q", step)
	}
}
