package rest

import (
	"fmt"
	"net/http"
	"strings"

	"github.com/belay-bpmn/belay/connectors/internal/outcome"
)

func stay(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }

const maxRedirects = 10

// checkRedirect keeps from another host whatever could be a credential.
func (c *Call) checkRedirect(next *http.Request, before []*http.Request) error {
	if !c.flag("followRedirects") {
		return http.ErrUseLastResponse
	}
	if len(before) > maxRedirects {
		return &outcome.Failure{Code: "TOO_MANY_REDIRECTS", Message: fmt.Sprintf("the call was redirected more than %d times", maxRedirects)}
	}
	next.Header.Del("Referer") // it would show the query
	first, hasLeft := before[0].URL, false
	for _, hop := range append(before[1:len(before):len(before)], next) {
		hasLeft = hasLeft || hop.URL.Scheme != first.Scheme || !strings.EqualFold(hop.URL.Host, first.Host)
	}
	if !hasLeft {
		return nil
	}
	if c.text("clientTls", "clientCertificate") != "" || next.ContentLength > 0 && c.bodyHasSecret {
		return inputError{fmt.Errorf("the call was redirected to %s, which would get its client certificate or the secrets in its body", next.URL.Host)}
	}
	for name := range next.Header {
		if name != "Accept" && name != "Content-Type" && name != "User-Agent" {
			delete(next.Header, name)
		}
	}
	return nil
}
