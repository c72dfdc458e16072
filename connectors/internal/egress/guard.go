// Package egress decides where connectors may connect, and how many calls one host may occupy.
package egress

import (
	"context"
	"crypto/tls"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// Guard allows public addresses, and those that it is told to.
type Guard struct{ rules []rule }

// rule has a name or a range. A port of 0 is any.
type rule struct {
	name   string
	prefix netip.Prefix
	port   uint16
}

var hostName = regexp.MustCompile(`^(\*\.)?[\w-]+(\.[\w-]+)*$`)

// NewGuard reads entries such as billing.internal, *.svc.cluster.local, 10.0.0.0/8 and 127.0.0.1:8080.
func NewGuard(allowed []string) (*Guard, error) {
	g := &Guard{}
	for _, entry := range allowed {
		r, host := rule{}, strings.TrimSpace(entry)
		if name, portText, err := net.SplitHostPort(host); err == nil {
			if port, err := strconv.ParseUint(portText, 10, 16); err == nil && port > 0 {
				host, r.port = name, uint16(port)
			}
		}
		if address, err := netip.ParseAddr(host); err == nil {
			r.prefix = netip.PrefixFrom(address.Unmap(), address.Unmap().BitLen())
		} else if r.prefix, err = netip.ParsePrefix(host); err != nil {
			if r.name = plainName(host); !hostName.MatchString(r.name) {
				return nil, fmt.Errorf("--connectors-allow has %q; give a host, a host and port, or a range such as 10.0.0.0/8", entry)
			}
		}
		g.rules = append(g.rules, r)
	}
	return g, nil
}

func plainName(host string) string { return strings.TrimSuffix(strings.ToLower(host), ".") }

// Refusal is the error for an address that may not be called.
type Refusal struct{ Address netip.AddrPort }

func (r *Refusal) Error() string {
	return fmt.Sprintf("%s is not a public address; to call it, add its host or range to --connectors-allow", r.Address)
}

// Check judges the address that a host's name has led to.
func (g *Guard) Check(host string, target netip.AddrPort) error {
	address, name := target.Addr().Unmap().WithZone(""), plainName(host)
	if isPublic(address) || slices.ContainsFunc(g.rules, func(r rule) bool {
		suffix, isPattern := strings.CutPrefix(r.name, "*")
		return (r.port == 0 || r.port == target.Port()) &&
			(r.prefix.Contains(address) || r.name != "" && r.name == name || isPattern && strings.HasSuffix(name, suffix))
	}) {
		return nil
	}
	return &Refusal{target}
}

// reserved holds the ranges of IANA's special-purpose registries that the methods of
// netip.Addr take for global, and the address at which Azure's machines reach their host.
var reserved = prefixes("0.0.0.0/8", "100.64.0.0/10", "168.63.129.16/32", "192.0.0.0/24", "192.0.2.0/24", "192.88.99.0/24", "198.18.0.0/15",
	"198.51.100.0/24", "203.0.113.0/24", "240.0.0.0/4", "2001::/23", "2001:db8::/32", "2002::/16", "3fff::/20")

var globalIPv6, nat64 = netip.MustParsePrefix("2000::/3"), netip.MustParsePrefix("64:ff9b::/96")

func prefixes(texts ...string) (all []netip.Prefix) {
	for _, text := range texts {
		all = append(all, netip.MustParsePrefix(text))
	}
	return all
}

func isPublic(address netip.Addr) bool {
	if nat64.Contains(address) {
		address = netip.AddrFrom4([4]byte(address.AsSlice()[12:]))
	}
	return address.IsGlobalUnicast() && !address.IsPrivate() && (address.Is4() || globalIPv6.Contains(address)) &&
		!slices.ContainsFunc(reserved, func(p netip.Prefix) bool { return p.Contains(address) })
}

// longestHandshake ends a connection attempt that has outlived the call which began it.
const longestHandshake = 2 * time.Minute

// dial judges each address just before it is connected to, so neither DNS nor a redirect can get around the guard.
func (g *Guard) dial(ctx context.Context, network, hostAndPort string) (net.Conn, error) {
	host, _, _ := net.SplitHostPort(hostAndPort)
	dialer := net.Dialer{Timeout: longestHandshake, Control: func(_, address string, _ syscall.RawConn) error {
		target, err := netip.ParseAddrPort(address)
		if err != nil {
			return err
		}
		return g.Check(host, target)
	}}
	return dialer.DialContext(ctx, network, hostAndPort)
}

// Transport makes connections that the guard allows. It uses no proxy, since it could not see where that connects.
func (g *Guard) Transport(config *tls.Config) http.RoundTripper {
	return &http.Transport{
		DialContext: g.dial, TLSClientConfig: config, TLSHandshakeTimeout: longestHandshake, ForceAttemptHTTP2: true,
		MaxIdleConns: 4 * CallsPerHost, MaxIdleConnsPerHost: CallsPerHost, IdleConnTimeout: time.Minute, MaxResponseHeaderBytes: 256 << 10,
	}
}
