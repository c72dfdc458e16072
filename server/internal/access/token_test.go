package access

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func parse(t *testing.T, text string) *Credentials {
	t.Helper()
	c, err := Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func TestTokenHoldsOnOtherNodesUntilItExpires(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const old, next = "write:ann:the-old-secret", "read:ann:the-next-secret"
		token, _ := parse(t, old).Exchange("ann", "the-old-secret")
		other := parse(t, next+" "+old)
		if caller := other.Check("Bearer " + token); caller == nil || caller.Name != "ann" || caller.Roles != Write {
			t.Errorf("another node sees the caller %v", caller)
		}
		if parse(t, next).Check("Bearer "+token) != nil {
			t.Error("the token outlives its secret")
		}
		reading, _ := other.Exchange("ann", "the-next-secret")
		signed, signature := token[:strings.LastIndex(token, ".")+1], reading[strings.LastIndex(reading, ".")+1:]
		if other.Check("Bearer "+signed) != nil || other.Check("Bearer "+signed+signature) != nil {
			t.Error("a token with a missing or wrong signature is accepted")
		}
		time.Sleep(TokenLife + time.Second)
		if other.Check("Bearer "+token) != nil {
			t.Error("the token does not expire")
		}
	})
}
