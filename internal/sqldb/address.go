package sqldb

import (
	"errors"
	"fmt"
	"maps"
	"net"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/lib/pq"
)

// parameters are those of a connection to PostgreSQL, by their names in libpq.
type parameters map[string]string

// errAddress does not repeat the address, which may hold a password.
var errAddress = errors.New("the database address is not a valid PostgreSQL URL, such as postgres://user:password@host:5432/name")

// readAddress reads a URL or a list of keywords as psql does. The driver knows
// fewer forms, and would send the parameters that it does not know to the server.
func readAddress(address string) (p parameters, err error) {
	address = strings.TrimSpace(address)
	switch scheme, rest, _ := strings.Cut(address, "://"); {
	case strings.HasPrefix(address, "jdbc:"):
		return nil, errors.New("the database address is a JDBC URL; write it as postgres://user:password@host:5432/name")
	case scheme == "postgres" || scheme == "postgresql":
		p, err = readURL(rest)
	default:
		p, err = readKeywords(address)
	}
	if err != nil || len(p) == 0 || strings.Trim(p["port"], "0123456789,") != "" {
		return nil, errAddress
	}
	maps.DeleteFunc(p, func(name, value string) bool { return value == "" || slices.Contains(needless, name) })
	if err := p.dropUnsupported(); err != nil {
		return nil, err
	}
	return p, p.addDefaults()
}

// urlParts has the user, the password, the hosts, the database and the query.
// A password may hold a bare @, and a bare ? that no = follows.
var urlParts = regexp.MustCompile(`^(?:([^:/?]*)(?::([^/?]*(?:\?[^/=@]*)?))?@)?([^/?@]*)(?:/([^?]*))?(?:\?(.*))?$`)

// readURL is not url.Parse, since a URL may name several hosts or the folder of a socket.
func readURL(text string) (parameters, error) {
	parts := urlParts.FindStringSubmatch(text)
	if parts == nil {
		return nil, errAddress
	}
	p := parameters{"user": parts[1], "password": parts[2], "dbname": parts[4]}
	p["host"], p["port"] = splitHosts(parts[3])
	for pair := range strings.FieldsFuncSeq(parts[5], func(r rune) bool { return r == '&' }) {
		name, value, found := strings.Cut(pair, "=")
		if !found || !plainName.MatchString(name) {
			return nil, errAddress
		}
		p[name] = value
	}
	for name, value := range p {
		var err error
		if p[name], err = url.PathUnescape(value); err != nil { // a + stays as it is
			return nil, err
		}
	}
	return p, nil
}

var plainName = regexp.MustCompile(`^[\w.]+$`)

// splitHosts turns "a:1,b:2" into "a,b" and "1,2".
func splitHosts(list string) (hosts, ports string) {
	for item := range strings.SplitSeq(list, ",") {
		host, port, err := net.SplitHostPort(item)
		if err != nil {
			host = strings.Trim(item, "[]")
		}
		if port == "" && strings.Contains(list, ",") {
			port = "5432"
		}
		hosts, ports = hosts+","+host, ports+","+port
	}
	return hosts[1:], ports[1:]
}

var (
	keyword = regexp.MustCompile(`^([\w.]+)\s*=\s*(?:'((?:[^'\\]|\\.)*)'|((?:[^\s'\\]|\\.)(?:[^\s\\]|\\.)*)|$)\s*`)
	escaped = regexp.MustCompile(`\\(.)`)
)

func readKeywords(text string) (parameters, error) {
	p := parameters{}
	for text != "" {
		parts := keyword.FindStringSubmatch(text)
		if parts == nil {
			return nil, errAddress
		}
		p[parts[1]], text = escaped.ReplaceAllString(parts[2]+parts[3], "$1"), text[len(parts[0]):]
	}
	return p, nil
}

// needless parameters change nothing for Belay, which watches its connections itself and always speaks UTF-8.
var needless = []string{
	"keepalives", "keepalives_idle", "keepalives_interval", "keepalives_count", "tcp_user_timeout",
	"client_encoding", "sslcompression", "sslkeylogfile", "gsslib", "gssdelegation",
}

// unsupported lists what the driver cannot do, with the values that do not demand it.
var unsupported = map[string][]string{
	"gssencmode": {"disable", "prefer"}, "channel_binding": {"disable", "prefer"}, "sslcertmode": {"allow"},
	"replication": {"0", "false", "off", "no"}, "requiressl": {"0"}, "ssl": nil,
	"require_auth": nil, "requirepeer": nil, "sslcrl": nil, "sslcrldir": nil, "sslpassword": nil,
	"oauth_issuer": nil, "oauth_client_id": nil, "oauth_client_secret": nil, "oauth_scope": nil,
}

func (p parameters) dropUnsupported() error {
	for name, on := range (parameters{"ssl": "true", "requiressl": "1"}) {
		if p[name] == on { // older ways to write sslmode
			delete(p, name)
			p.setDefault("sslmode", "require")
		}
	}
	for _, name := range slices.Sorted(maps.Keys(p)) {
		harmless, found := unsupported[name]
		switch {
		case !found:
		case slices.Contains(harmless, p[name]):
			delete(p, name)
		default:
			advice := strings.Join(append([]string{"leave it out"}, harmless...), ", or set it to ")
			return fmt.Errorf("the database address demands with %s what Belay cannot do; %s", name, advice)
		}
	}
	return nil
}

// addDefaults adds what neither the address nor the environment has set.
func (p parameters) addDefaults() error {
	p.setDefault("fallback_application_name", "belay")
	config, err := pq.NewConfig(p.String())
	if err != nil {
		return fmt.Errorf("the database address: %w", err)
	}
	if config.SSLMode == "" {
		p["sslmode"] = "prefer"
	}
	if config.ConnectTimeout == 0 {
		p["connect_timeout"] = "5"
	}
	return nil
}

func (p parameters) setDefault(name, value string) {
	if p[name] == "" {
		p[name] = value
	}
}

var valueEscapes = strings.NewReplacer(`\`, `\\`, `'`, `\'`)

// String is the list of keywords that the driver reads.
func (p parameters) String() string {
	var pairs []string
	for _, name := range slices.Sorted(maps.Keys(p)) {
		pairs = append(pairs, name+"='"+valueEscapes.Replace(p[name])+"'")
	}
	return strings.Join(pairs, " ")
}
