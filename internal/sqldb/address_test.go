package sqldb

import (
	"strings"
	"testing"
)

func TestAddressesAreReadAsPsqlDoes(t *testing.T) {
	t.Setenv("PGCONNECT_TIMEOUT", "9")
	for address, want := range map[string]string{
		"postgres://u:p@h:1/d":               "dbname='d' host='h' password='p' port='1' sslmode='prefer' user='u'",
		" postgresql://h?sslmode=disable\n":  "host='h' sslmode='disable'",
		"postgres://u:a+b%2F%27@c?#@h/d":     `dbname='d' host='h' password='a+b/\'@c?#' sslmode='prefer' user='u'`,
		"postgres://h:1?user=u@x":            "host='h' port='1' sslmode='prefer' user='u@x'",
		"postgres://u:a?b@h/d":               "dbname='d' host='h' password='a?b' sslmode='prefer' user='u'",
		"postgres://u@h?password=a@b+c":      "host='h' password='a@b+c' sslmode='prefer' user='u'",
		"postgres://h/d?user=u@x":            "dbname='d' host='h' sslmode='prefer' user='u@x'",
		"postgres://a:1,[::1]:2,c/d":         "dbname='d' host='a,::1,c' port='1,2,5432' sslmode='prefer'",
		"postgres://[::1]/d?ssl=true":        "dbname='d' host='::1' sslmode='require'",
		"postgres://%2Frun%2Fpg/d":           "dbname='d' host='/run/pg'",
		"postgres:///d?host=/run/pg&port=7":  "dbname='d' host='/run/pg' port='7'",
		"postgres://h/?sslrootcert=system":   "host='h' sslrootcert='system'",
		"postgres://h?options=-c%20jit%3Don": "host='h' options='-c jit=on' sslmode='prefer'",
		"postgres://h?keepalives=1&keepalives_idle=30&tcp_user_timeout=9&gssencmode=disable&channel_binding=prefer&client_encoding=auto": "host='h' sslmode='prefer'",
		`host = h password='a \'b' user=c\ d keepalives=0 dbname=`:                                                                       `host='h' password='a \'b' sslmode='prefer' user='c d'`,
	} {
		p, err := readAddress(address)
		delete(p, "fallback_application_name")
		if err != nil || p.String() != want {
			t.Errorf("%s: got %s and %v, want %s", address, p, err, want)
		}
	}
}

func TestTheEnvironmentsSSLModeIsKept(t *testing.T) {
	t.Setenv("PGSSLMODE", "verify-full")
	if p, err := readAddress("postgres://h/d"); err != nil || p["sslmode"] != "" {
		t.Errorf("got %s and %v", p, err)
	}
}

func TestAddressesAreRefusedWithoutTheirPassword(t *testing.T) {
	for address, want := range map[string]string{
		"jdbc:postgresql://h:1/d?user=u&password=secret":  "JDBC",
		"postgresql+psycopg://u:secret@h/d?sslmode=allow": "not a valid PostgreSQL URL",
		"h:1/d?password=secret":                           "not a valid PostgreSQL URL",
		"postgres://u:secret/more@h/d":                    "not a valid PostgreSQL URL",
		"postgres://u:secret%zz@h/d":                      "not a valid PostgreSQL URL",
		"password='secret":                                "not a valid PostgreSQL URL",
		" ":                                               "not a valid PostgreSQL URL",
		"postgres://u:secret@h?channel_binding=require":   "channel_binding what Belay cannot do; leave it out, or set it to disable",
		"postgres://u:secret@h?gssencmode=require":        "gssencmode",
		"postgres://u@h?sslpassword=secret":               "sslpassword",
		"postgres://u:secret@h?sslmode=always":            "sslmode",
	} {
		if _, err := readAddress(address); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "secret") {
			t.Errorf("%s: got %v, want %s", address, err, want)
		}
	}
}
