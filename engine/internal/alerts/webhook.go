package alerts

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"time"
)

// timeout bounds one post.
const timeout = 10 * time.Second

// CheckURL refuses an address that is neither empty nor an HTTP URL.
func CheckURL(address string) error {
	if address == "" {
		return nil
	}
	u, err := url.Parse(address)
	if err != nil || u.Hostname() == "" || u.Scheme != "http" && u.Scheme != "https" {
		return errors.New("the alert webhook is not an HTTP URL, such as https://example.com/alerts")
	}
	return nil
}

// receiver is where posts go. Its errors never repeat the URL, whose path or query may be a secret.
type receiver struct {
	address, secret string
	client          *http.Client
}

// newReceiver returns the receiver at an address. With an empty secret, posts are not signed.
func newReceiver(address, secret string, transport http.RoundTripper) *receiver {
	if transport == nil {
		transport = &http.Transport{Proxy: http.ProxyFromEnvironment, IdleConnTimeout: time.Minute}
	}
	return &receiver{address, secret, &http.Client{
		Transport:     transport,
		Timeout:       timeout,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
}

// close closes the connections that are kept for further posts.
func (r *receiver) close() { r.client.CloseIdleConnections() }

// post returns nil if the receiver has accepted the body.
func (r *receiver) post(ctx context.Context, body []byte) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, r.address, bytes.NewReader(body))
	if err != nil {
		return withoutURL(err)
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("User-Agent", "Belay")
	if r.secret != "" {
		r.sign(request.Header, body)
	}
	response, err := r.client.Do(request)
	if err != nil {
		return withoutURL(err)
	}
	defer response.Body.Close()
	_, _ = io.CopyN(io.Discard, response.Body, 64<<10) // so that the connection can be used again
	if response.StatusCode/100 != 2 {
		return fmt.Errorf("the receiver answered with the status %d", response.StatusCode)
	}
	return nil
}

// sign signs the time too, so that a receiver can refuse a recorded post.
func (r *receiver) sign(header http.Header, body []byte) {
	now := strconv.FormatInt(time.Now().Unix(), 10)
	mac := hmac.New(sha256.New, []byte(r.secret))
	mac.Write([]byte(now + "."))
	mac.Write(body)
	header.Set("Belay-Timestamp", now)
	header.Set("Belay-Signature", fmt.Sprintf("sha256=%x", mac.Sum(nil)))
}

func withoutURL(err error) error {
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return failure.Err
	}
	return err
}
