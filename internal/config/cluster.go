package config

import (
	"cmp"
	"net"
	"net/netip"
	"strconv"
	"strings"
)

// Cluster makes a server one of many that share a store.
type Cluster struct {
	Etcd   []string `yaml:"etcd"`
	Listen string   `yaml:"listen"`
	// Advertise is where the others reach this member, if not at Listen.
	Advertise string `yaml:"advertise"`
	TLS       *TLS   `yaml:"tls"`
}

// TLS names the PEM files with which members prove themselves to each other.
type TLS struct {
	CA   string `yaml:"ca"`
	Cert string `yaml:"cert"`
	Key  string `yaml:"key"`
}

func (s *source) checkCluster(cfg *Config) {
	c := cfg.Cluster
	if cfg.Store.URL == "" {
		s.fail("cluster", "needs store.url, because its members share one PostgreSQL")
	}
	if len(c.Etcd) == 0 {
		s.fail("cluster.etcd", "want at least one address, such as 127.0.0.1:2379")
	}
	for i, endpoint := range c.Etcd {
		address, secure := strings.CutPrefix(endpoint, "https://")
		s.hostPort(item("cluster.etcd", i), strings.TrimPrefix(address, "http://"), "127.0.0.1:2379")
		if secure && c.TLS == nil {
			s.fail(item("cluster.etcd", i), "https needs cluster.tls")
		}
		if secure != strings.HasPrefix(c.Etcd[0], "https://") {
			s.fail(item("cluster.etcd", i), "want https for all or for none")
		}
	}

	c.Listen = cmp.Or(c.Listen, "127.0.0.1:7946")
	host := s.hostPort("cluster.listen", c.Listen, "127.0.0.1:7946")
	if address, _ := netip.ParseAddr(host); c.TLS == nil && host != "localhost" && !address.IsLoopback() {
		s.fail("cluster.tls", "is required unless cluster.listen is on loopback")
	}
	if c.Advertise != "" {
		host = s.hostPort("cluster.advertise", c.Advertise, "10.0.0.7:7946")
	}
	// Proto.Actor writes an IPv6 address without its brackets.
	if host == "" || host == "0.0.0.0" || strings.Contains(host, ":") || strings.HasSuffix(c.Advertise, ":0") {
		s.fail("cluster.advertise", "want the name or IPv4 address, and the port, at which other members reach this one")
	}
	if c.TLS != nil {
		s.required("cluster.tls.ca", c.TLS.CA)
		s.required("cluster.tls.cert", c.TLS.Cert)
		s.required("cluster.tls.key", c.TLS.Key)
	}
}

// hostPort checks an address and returns its host.
func (s *source) hostPort(key, address, example string) string {
	host, port, _ := net.SplitHostPort(address)
	if _, err := strconv.ParseUint(port, 10, 16); err != nil {
		s.fail(key, "want host:port, such as %s", example)
	}
	return host
}
