package main

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"errors"
	"fmt"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/belay-bpmn/belay/internal/client"
)

// addConnectionFlags adds the flags that say which running server a command is for.
func addConnectionFlags(flags *pflag.FlagSet) {
	flags.String("server", "http://127.0.0.1:8080", "`URL` of the server")
	flags.String("credentials-file", "", "read the credentials from this `file`, instead of BELAY_CREDENTIALS")
	flags.String("ca-file", "", "trust the certificate authorities in this PEM `file`")
}

// chosenServer reads those flags. schemes lists what the command speaks besides http and https.
func chosenServer(flags *pflag.FlagSet, schemes ...string) (server client.Server, err error) {
	value := func(name string) string { return flags.Lookup(name).Value.String() }
	if server.URL, err = serverURL(value("server"), append([]string{"http", "https"}, schemes...)); err != nil {
		return server, err
	}
	credentials, err := readSecret("BELAY_CREDENTIALS", value("credentials-file"))
	server.Authorization = authorization(credentials)
	if err != nil || value("ca-file") == "" {
		return server, err
	}
	certificates, err := os.ReadFile(value("ca-file"))
	if err != nil {
		return server, err
	}
	server.TLS = &tls.Config{RootCAs: x509.NewCertPool()}
	if !server.TLS.RootCAs.AppendCertsFromPEM(certificates) {
		return server, fmt.Errorf("%s holds no PEM certificate", value("ca-file"))
	}
	return server, nil
}

// serverURL also takes an address as belay serve has it, and a URL as Camunda's clients have it.
func serverURL(address string, schemes []string) (string, error) {
	if !strings.Contains(address, "://") {
		address = "http://" + address
	}
	parsed, err := url.Parse(address)
	switch {
	case err != nil || parsed.Host == "" || !slices.Contains(schemes, parsed.Scheme):
		return "", fmt.Errorf("--server must be a URL such as http://127.0.0.1:8080, and its scheme one of %s", strings.Join(schemes, ", "))
	case parsed.User != nil:
		return "", errors.New("--server must not hold credentials, since others can see a command line; set BELAY_CREDENTIALS")
	}
	return parsed.Scheme + "://" + parsed.Host + strings.TrimSuffix(strings.TrimRight(parsed.EscapedPath(), "/"), "/v2"), nil
}

// listedRoles is how an entry of a server's list begins.
var listedRoles = regexp.MustCompile(`^((read|worker|tasks|operate|write|@[^,:]+),?)+:`)

// authorization makes a header from NAME:SECRET, from a bearer token, or from a
// server's own list, of which it takes the first entry that may write.
func authorization(credentials string) string {
	var entries []string
	for line := range strings.Lines(credentials) {
		if !strings.HasPrefix(strings.TrimSpace(line), "#") {
			entries = append(entries, strings.Fields(line)...)
		}
	}
	if len(entries) == 0 {
		return ""
	}
	mayWrite := func(entry string) bool {
		return slices.Contains(strings.Split(strings.TrimSuffix(listedRoles.FindString(entry), ":"), ","), "write")
	}
	entry := entries[max(slices.IndexFunc(entries, mayWrite), 0)]
	if !strings.Contains(entry, ":") {
		return "Bearer " + entry
	}
	if rest := listedRoles.ReplaceAllString(entry, ""); strings.Contains(rest, ":") {
		entry = rest
	}
	return "Basic " + base64.StdEncoding.EncodeToString([]byte(entry))
}
