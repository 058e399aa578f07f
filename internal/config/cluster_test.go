package config

import (
	"strings"
	"testing"
)

func TestCluster(t *testing.T) {
	const (
		shared = "secret_key: 0123456789abcdef0123456789abcdef\nstore: {url: \"postgres://db\"}\n"
		tls    = "tls: {ca: a, cert: b, key: c}"
	)
	for text, want := range map[string]string{
		shared + `cluster: {etcd: ["etcd:2379"]}`:                                                            "",
		shared + `cluster: {etcd: ["https://etcd:2379"], listen: ":7946", advertise: "a:7946", ` + tls + `}`: "",

		`cluster: {etcd: ["etcd:2379"]}`:                                            "needs store.url",
		shared + `cluster: {listen: "127.0.0.1:1"}`:                                 "cluster.etcd: want at least one",
		shared + `cluster: {etcd: [etcd]}`:                                          "cluster.etcd[0]: want host:port",
		shared + `cluster: {etcd: ["https://etcd:2379"]}`:                           "https needs cluster.tls",
		shared + `cluster: {etcd: ["etcd:2379"], listen: "10.0.0.7:7946"}`:          "cluster.tls: is required",
		shared + `cluster: {etcd: ["etcd:2379"], listen: "0.0.0.0:1", ` + tls + `}`: "cluster.advertise: want",
		shared + `cluster: {etcd: ["etcd:2379"], listen: "[::1]:7946"}`:             "IPv4",
		shared + `cluster: {etcd: ["etcd:2379"], tls: {ca: a, cert: b}}`:            "cluster.tls.key",
	} {
		_, err := Parse("vocerod.yaml", []byte(text))
		if (err == nil) != (want == "") || (err != nil && !strings.Contains(err.Error(), want)) {
			t.Errorf("%s\ngot %v, want %q", text, err, want)
		}
	}
}
