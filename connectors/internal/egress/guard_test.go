package egress

import (
	"net/netip"
	"strings"
	"testing"
)

// These tests judge values. They connect to nothing.

func allows(g *Guard, host, address string) bool {
	return g.Check(host, netip.AddrPortFrom(netip.MustParseAddr(address), 443)) == nil
}

func TestOnlyPublicAddressesAreAllowed(t *testing.T) {
	for want, addresses := range map[bool]string{
		true: "1.1.1.1 100.128.0.1 172.32.0.1 ::ffff:8.8.8.8 2606:4700::1111 64:ff9b::808:808",
		false: "0.0.0.0 0.1.2.3 127.0.0.1 127.9.9.9 10.0.0.1 172.16.0.1 192.168.1.1 169.254.169.254 100.100.100.200 168.63.129.16 192.0.0.192 198.18.0.1 " +
			"224.0.0.1 240.0.0.1 255.255.255.255 :: ::1 ::ffff:127.0.0.1 ::10.0.0.1 fe80::1%eth0 fd00:ec2::254 fec0::1 ff02::1 64:ff9b::a00:1 64:ff9b:1::1 2002:a00:1:: 2001::1",
	} {
		for address := range strings.FieldsSeq(addresses) {
			if allows(&Guard{}, "example.com", address) != want {
				t.Errorf("%s: want %v", address, want)
			}
		}
	}
}

func TestTheListAllowsMore(t *testing.T) {
	g, err := NewGuard([]string{"Billing.internal", "*.svc.local", "10.1.0.0/16", "fd00::1", "192.168.0.1:443", "192.168.0.2:80", "[fd00::2]:443"})
	if err != nil {
		t.Fatal(err)
	}
	for call, want := range map[string]bool{
		"billing.internal. 10.9.9.9": true, "a.b.svc.local 10.9.9.9": true, "x 10.1.2.3": true, "x ::ffff:10.1.2.3": true, "x fd00::1": true, "x 192.168.0.1": true, "x fd00::2": true,
		"evilbilling.internal 10.9.9.9": false, "evilsvc.local 10.9.9.9": false, "x 10.2.0.1": false, "x 192.168.0.2": false, " 10.9.9.9": false,
	} {
		if host, address, _ := strings.Cut(call, " "); allows(g, host, address) != want {
			t.Errorf("%s: want %v", call, want)
		}
	}
	for _, entry := range []string{"", "*", "http://a", "10.0.0.0/33", "a:0"} {
		if _, err := NewGuard([]string{entry}); err == nil {
			t.Errorf("%q was accepted", entry)
		}
	}
}
