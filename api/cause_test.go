package api_test

import (
	"testing"

	"github.com/belay-bpmn/belay/api"
)

func TestACauseHasNoNumbersIDsOrTimes(t *testing.T) {
	for message, want := range map[string]string{
		"bank refused order 4712":                           "bank refused order *",
		"order ORD-17b is over by -3.50.":                   "order * is over by *.",
		"no user abcdefab-cafe-4bad-8dad-feedfacefeed":      "no user *",
		"GET https://shop.test/orders/12 timed out in 30s":  "GET https://shop.test/orders/* timed out in *",
		"closed at 2030-01-02T03:04:05.678+01:00, try then": "closed at *, try then",
		"closed since Wed, 02 Jan 2030 03:04:05 PM":         "closed since *",
		"items 1, 2, 3 are missing for kim.lee2@shop.test":  "items * are missing for *",
		"订单4712被拒绝":                                         "订单*被拒绝",
		"the bank May not answer":                           "the bank May not answer",
	} {
		if got := api.CauseOf(message); got != want || api.CauseOf(got) != got {
			t.Errorf("the cause of %q is %q, and its own %q; want %q", message, got, api.CauseOf(got), want)
		}
	}
}
