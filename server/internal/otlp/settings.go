package otlp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"slices"
	"strings"

	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracegrpc"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	sdk "go.opentelemetry.io/otel/sdk/trace"
)

// settings are the variables that choose an exporter. The SDK reads all others itself.
type settings struct{ exporter, protocol, endpoint string }

func readSettings() settings {
	word := func(name string) string { return strings.ToLower(strings.TrimSpace(os.Getenv(name))) }
	s := settings{
		exporter: word("OTEL_TRACES_EXPORTER"),
		protocol: cmp.Or(word("OTEL_EXPORTER_OTLP_TRACES_PROTOCOL"), word("OTEL_EXPORTER_OTLP_PROTOCOL"), "http/protobuf"),
		endpoint: cmp.Or(word("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT"), word("OTEL_EXPORTER_OTLP_ENDPOINT")),
	}
	if word("OTEL_SDK_DISABLED") == "true" || s.exporter == "" && s.endpoint == "" {
		s.exporter = "none"
	}
	return s
}

// newExporter connects to nothing yet.
func (s settings) newExporter() (sdk.SpanExporter, error) {
	if s.exporter != "" && !slices.Contains(strings.Split(strings.ReplaceAll(s.exporter, " ", ""), ","), "otlp") {
		return nil, fmt.Errorf("OTEL_TRACES_EXPORTER is %q; expected otlp or none", s.exporter)
	}
	// The SDK would go on with another address than the one that was meant. The value is not shown, as it may hold a password.
	if u, err := url.Parse(s.endpoint); s.endpoint != "" && (err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https") {
		return nil, errors.New("OTEL_EXPORTER_OTLP_ENDPOINT or OTEL_EXPORTER_OTLP_TRACES_ENDPOINT must begin with http:// or https:// and a host")
	}
	switch s.protocol {
	case "http/protobuf":
		return otlptracehttp.New(context.Background())
	case "grpc":
		return otlptracegrpc.New(context.Background())
	}
	return nil, fmt.Errorf("the OTLP protocol is %q (OTEL_EXPORTER_OTLP_PROTOCOL); expected http/protobuf or grpc", s.protocol)
}
