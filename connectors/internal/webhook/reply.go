package webhook

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/belay-bpmn/belay/connectors/internal/feel"
	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/expressions"
)

// reply is the answer to a request.
type reply struct {
	status int
	header http.Header
	body   feel.Value
}

// verify gives the answer to a sender's challenge, or nil if the request is none.
func (x *exchange) verify(h hook) (*reply, error) {
	v, err := x.evaluate(h.Verification, "verificationExpression")
	if v == nil || err != nil {
		return nil, err
	}
	return x.replyOf(v)
}

// respond gives the answer to a request that was taken. correlation is nil if it triggered nothing.
func (x *exchange) respond(h hook, correlation *feel.Context) (*reply, error) {
	e := cmp.Or(h.Response, h.ResponseBody)
	if e == nil {
		return &reply{status: http.StatusOK}, nil
	}
	scope := x.seen.Clone()
	if correlation != nil {
		scope.Set("correlation", correlation)
	}
	v, err := e.Evaluate(x.env(scope))
	if h.Response == nil {
		v = feel.Object(feel.Is("body", v))
	}
	var answer *reply
	if err == nil {
		answer, err = x.replyOf(v)
	}
	if err != nil {
		// The request has had its effect, and an error would make its sender repeat it.
		x.Log.Error("a webhook's responseExpression failed", "process", h.at.ProcessID, "element", h.at.ElementID, "error", x.secrets.Mask(err.Error()))
		return &reply{status: http.StatusOK}, nil
	}
	return answer, nil
}

// reservedHeaders would act on the console, which has the same origin, or on the connection.
var reservedHeaders = []string{
	"Set-Cookie", "Clear-Site-Data", "Strict-Transport-Security", "Alt-Svc", "Service-Worker-Allowed", "Nel", "Report-To", "Refresh", "Link",
	"Www-Authenticate", "Content-Length", "Transfer-Encoding", "Connection", "Content-Encoding",
}

func (x *exchange) replyOf(v feel.Value) (*reply, error) {
	v = x.secrets.MaskValue(v)
	_, err := feel.Members(v, "a webhook's answer")
	headers, headersErr := feel.Members(feel.At(v, "headers"), "the headers of a webhook's answer")
	if err := cmp.Or(err, headersErr); err != nil {
		return nil, err
	}
	r := &reply{header: http.Header{}, body: feel.At(v, "body")}
	if r.status, _ = strconv.Atoi(cmp.Or(feel.TextAt(v, "statusCode"), "200")); r.status < http.StatusOK || r.status > 599 {
		return nil, fmt.Errorf("the statusCode of a webhook's answer must be from 200 to 599, but is %s", expressions.Describe(feel.At(v, "statusCode")))
	}
	for name, value := range headers.All() {
		if !slices.Contains(reservedHeaders, http.CanonicalHeaderKey(name)) {
			r.header.Set(name, feel.Text(value)) // net/http keeps each to one line
		}
	}
	return r, nil
}

// Senders repeat a request that got 503, so only the codes which promise that nothing was applied have it.
var statuses = map[engine.Code]int{
	engine.InvalidArgument: http.StatusBadRequest, engine.NotFound: http.StatusNotFound, engine.InvalidState: http.StatusConflict,
	engine.ResourceExhausted: http.StatusServiceUnavailable, engine.Unavailable: http.StatusServiceUnavailable, engine.DeadlineExceeded: http.StatusGatewayTimeout,
}

// explain tells callers what they can mend. What only the operator can goes to the log.
func (x *exchange) explain(err error) *reply {
	r := &reply{status: statuses[engine.CodeOf(err)], header: http.Header{"Content-Type": {"application/problem+json"}}}
	detail := x.secrets.Mask(err.Error())
	if refused, isRefusal := errors.AsType[*refusal](err); isRefusal {
		r.status = refused.status
	} else if r.status == 0 || r.status == http.StatusServiceUnavailable {
		if r.status == 0 {
			x.Log.Error("a webhook cannot take a request", "path", x.request.URL.EscapedPath(), "error", detail)
		}
		r.status, detail = cmp.Or(r.status, http.StatusInternalServerError), "the webhook cannot take requests now"
	}
	if r.status == http.StatusUnauthorized && x.asksForBasic {
		// Some senders give their password only when asked. The realm is not the console's, whose password a browser would send.
		r.header.Set("WWW-Authenticate", `Basic realm="Webhook"`)
	}
	r.body = feel.Object(feel.Is("title", http.StatusText(r.status)), feel.Is("status", feel.Number(r.status)), feel.Is("detail", detail))
	return r
}

func (r *reply) send(w http.ResponseWriter) {
	header := w.Header()
	maps.Copy(header, r.header)
	contentType := header.Get("Content-Type")
	if _, isText := r.body.(string); isText && contentType == "" || strings.Contains(strings.ToLower(contentType), "script") {
		contentType = "text/plain; charset=utf-8"
	}
	header.Set("Content-Type", cmp.Or(contentType, "application/json"))
	// A browser gives the answer an origin of its own, and runs nothing in it.
	header.Set("Content-Security-Policy", "sandbox; default-src 'none'; frame-ancestors 'none'")
	header.Set("X-Content-Type-Options", "nosniff")
	w.WriteHeader(r.status)
	_, _ = w.Write([]byte(feel.Text(r.body))) // fails only if the caller has gone
}
