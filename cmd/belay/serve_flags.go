package main

import (
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/server"
)

// serveOptions is what the flags of serve say.
type serveOptions struct {
	engine              engine.Config
	server              server.Config
	connectors          connectorOptions
	demo                bool
	oidcSecretFile      string
	alertSecretFile     string
	logFormat, logLevel string
}

func (o *serveOptions) addFlags(flags *pflag.FlagSet) {
	flags.SortFlags = false
	flags.StringVar(&o.engine.Folder, "data", defaultDataFolder, "keep the data in this `folder`")
	flags.StringVar(&o.engine.Database, "database", "", "keep the data in the PostgreSQL database at this `URL` instead")
	flags.BoolVar(&o.demo, "demo", false, "run the example diagrams in memory, with workers that sometimes fail")
	flags.StringVar(&o.server.HTTP, "http", "127.0.0.1:8080", "`address` for HTTP, or off")
	flags.StringVar(&o.server.GRPC, "grpc", "127.0.0.1:26500", "`address` for gRPC, or off")
	flags.BoolVar(&o.engine.ControlledClock, "controlled-clock", false, "let PUT /v2/clock set the time, for tests")
	flags.StringVar(&o.engine.DefaultHandler, "default-handler", "", "`id` of the process to start for failures of diagrams that name no handler")
	flags.DurationVar(&o.engine.Retain, "retain", 0, "delete instances this long after they end, such as 720h; by default never")
	flags.StringVar(&o.engine.AlertWebhook, "alert-webhook", "", "post failures and incidents to this `URL`")
	flags.StringVar(&o.alertSecretFile, "alert-secret-file", "", "sign alerts with the secret in this `file`, instead of BELAY_ALERT_SECRET")

	o.connectors.addFlags(flags)

	flags.StringVar(&o.server.CredentialsFile, "credentials-file", "", "require the credentials listed in this `file`")
	o.addOIDCFlags(flags)
	flags.BoolVar(&o.server.AllowAnonymous, "allow-anonymous", false, "listen beyond loopback even without credentials")
	flags.StringSliceVar(&o.server.AllowedHosts, "allowed-hosts", nil, "host `names` to answer to, besides localhost and IP addresses")
	flags.StringSliceVar(&o.server.FormSites, "form-sites", nil, "`origins`, such as https://example.com, from which forms may load images and frames")
	flags.StringVar(&o.server.TLSCert, "tls-cert", "", "speak TLS, with the certificate chain in this PEM `file`")
	flags.StringVar(&o.server.TLSKey, "tls-key", "", "PEM `file` with the certificate's key")

	flags.StringVar(&o.logFormat, "log-format", "text", "`format` of the log: text or json")
	flags.StringVar(&o.logLevel, "log-level", "info", "lowest `level` to log: debug, info, warn or error")
	flags.StringVar(&o.server.Pprof, "pprof", "off", "`address` for Go's profiler, or off")
	addEngineLimitFlags(flags, &o.engine.Limits)
	addConnectionLimitFlags(flags, &o.server.Limits)
}

func (o *serveOptions) addOIDCFlags(flags *pflag.FlagSet) {
	c := &o.server.OIDC
	flags.StringVar(&c.Issuer, "oidc-issuer", "", "accept the tokens of the OpenID provider at this `URL`, and sign in through it")
	flags.StringVar(&c.Audience, "oidc-audience", "", "`name` that those tokens must be meant for")
	flags.StringVar(&c.ClientID, "oidc-client-id", "", "`id` of the console's client at the provider; by default the audience")
	flags.StringVar(&o.oidcSecretFile, "oidc-client-secret-file", "", "`file` with that client's secret, instead of BELAY_OIDC_CLIENT_SECRET")
	flags.StringSliceVar(&c.Scopes, "oidc-scopes", nil, "`scopes` that the console asks for beside openid; by default profile and email")
	flags.StringVar(&c.NameClaim, "oidc-name-claim", "", "`claim` with a caller's name; by default email if it is verified, or else sub")
	flags.StringVar(&c.RolesClaim, "oidc-roles-claim", "", "`claim` with a caller's roles; by default roles")
	flags.StringVar(&c.GroupsClaim, "oidc-groups-claim", "", "`claim` with a caller's groups; by default groups")
	flags.StringVar(&c.PublicURL, "public-url", "", "the server's `URL` in a browser, for signing in behind a proxy")
}

func addEngineLimitFlags(flags *pflag.FlagSet, l *engine.Limits) {
	d := engine.DefaultLimits()
	const follows = " (default follows --memory-bytes)"
	flags.IntVar(&l.MemoryBytes, "memory-bytes", d.MemoryBytes, "memory to stay within; by default no more than a container's limit")
	flags.IntVar(&l.MaxRequestBytes, "max-request-bytes", 0, "limit for one request, a deployment included"+follows)
	flags.IntVar(&l.MaxJobBytes, "max-job-bytes", d.MaxJobBytes, "limit for one job with its variables, and for one batch of jobs")
	flags.IntVar(&l.MaxVariableBytes, "max-variable-bytes", 0, "limit for all variables of one instance and those that it calls"+follows)
	flags.IntVar(&l.MaxDocumentBytes, "max-document-bytes", d.MaxDocumentBytes, "limit for one document")
	flags.IntVar(&l.MaxVariables, "max-variables", 0, "limit for the number of variables of one instance; one command may bring a quarter"+follows)
	flags.IntVar(&l.MaxItems, "max-items", d.MaxItems, "limit for the items of a multi-instance activity")
	flags.IntVar(&l.MaxCallDepth, "max-call-depth", d.MaxCallDepth, "limit for the nesting of called processes")
	flags.IntVar(&l.MaxReach, "max-reach", d.MaxReach, "limit for the processes that one message reaches, and for those that it starts")
	flags.IntVar(&l.MaxHops, "max-hops", d.MaxHops, "limit for the elements passed without reaching a wait state")
	flags.IntVar(&l.MaxLoopBytes, "max-loop-bytes", d.MaxLoopBytes, "limit for what a loop writes or computes without reaching a wait state")
	flags.IntVar(&l.MaxEntities, "max-entities", 0, "limit for the active elements, jobs and subscriptions of one instance"+follows)
	flags.IntVar(&l.MaxExpressionSteps, "max-expression-steps", d.MaxExpressionSteps, "limit for the steps of one expression")
	flags.IntVar(&l.MaxExpressionBytes, "max-expression-bytes", 0, "limit for the memory of one expression"+follows)
	flags.IntVar(&l.MaxQueued, "max-queued", d.MaxQueued, "limit for the commands that wait for a commit")
	flags.IntVar(&l.MaxQueuedBytes, "max-queued-bytes", 0, "limit for the variables and files of those commands"+follows)
	flags.IntVar(&l.CacheBytes, "cache-bytes", 0, "memory for recently used instances"+follows)
}

func addConnectionLimitFlags(flags *pflag.FlagSet, l *server.Limits) {
	d := server.DefaultLimits()
	flags.IntVar(&l.MaxConnections, "max-connections", d.MaxConnections, "limit for the open connections of each listener")
	flags.IntVar(&l.MaxHeaderBytes, "max-header-bytes", d.MaxHeaderBytes, "limit for the headers of one request")
	flags.DurationVar(&l.HeaderTimeout, "header-timeout", d.HeaderTimeout, "time for a handshake, and for sending a request's headers")
	flags.DurationVar(&l.TransferTimeout, "transfer-timeout", d.TransferTimeout, "time for sending an HTTP request, and for reading an answer")
	flags.DurationVar(&l.IdleTimeout, "idle-timeout", d.IdleTimeout, "time for which an unused connection stays open")
	flags.DurationVar(&l.ShutdownTimeout, "shutdown-timeout", d.ShutdownTimeout, "time for requests to finish at shutdown")
}

// complete works out what the flags give only indirectly.
func (o *serveOptions) complete(cmd *cobra.Command) (err error) {
	switch {
	case o.demo:
		if err := o.configureDemo(cmd); err != nil {
			return err
		}
	case o.engine.Database != "" && !cmd.Flags().Changed("data"):
		o.engine.Folder = ""
	case o.engine.Database == "" && o.engine.Folder == "":
		// The engine would run in memory, and an unset shell variable would cost all data.
		return errors.New("--data must name a folder")
	}
	if err := o.connectors.check(cmd.Flags()); err != nil {
		return err
	}
	for _, address := range []*string{&o.server.HTTP, &o.server.GRPC, &o.server.Pprof} {
		if *address == "off" {
			*address = ""
		}
	}
	o.server.Credentials = os.Getenv("BELAY_CREDENTIALS") // the server reads their file itself, since it follows it
	if o.server.OIDC.ClientSecret, err = readSecret("BELAY_OIDC_CLIENT_SECRET", o.oidcSecretFile); err != nil {
		return err
	}
	if o.engine.AlertSecret, err = readSecret("BELAY_ALERT_SECRET", o.alertSecretFile); err != nil {
		return err
	}
	o.engine.Logger, err = newLogger(cmd.ErrOrStderr(), o.logFormat, o.logLevel)
	o.server.Logger = o.engine.Logger
	return err
}

// readSecret reads a secret from a variable or a file. There is no flag for it, since others can see a command line.
func readSecret(variable, file string) (string, error) {
	secret := os.Getenv(variable)
	if file == "" {
		return secret, nil
	}
	if secret != "" {
		return "", fmt.Errorf("give %s or its file, not both", variable)
	}
	content, err := os.ReadFile(file)
	if failure, ok := errors.AsType[*os.PathError](err); ok {
		// Not the path, which may be the secret itself, given in the wrong place.
		return "", fmt.Errorf("reading the file for %s: %w", variable, failure.Err)
	}
	if content, err = engine.ReadText(content); err != nil {
		return "", fmt.Errorf("%s: %w", file, err)
	}
	if secret = strings.TrimSpace(string(content)); secret == "" {
		return "", fmt.Errorf("%s is empty", file)
	}
	return secret, nil
}

func newLogger(out io.Writer, format, levelName string) (*slog.Logger, error) {
	var level slog.Level
	if level.UnmarshalText([]byte(levelName)) != nil {
		return nil, fmt.Errorf("--log-level must be debug, info, warn or error, not %q", levelName)
	}
	switch options := (&slog.HandlerOptions{Level: level}); format {
	case "text":
		return slog.New(slog.NewTextHandler(out, options)), nil
	case "json":
		return slog.New(slog.NewJSONHandler(out, options)), nil
	}
	return nil, fmt.Errorf("--log-format must be text or json, not %q", format)
}
