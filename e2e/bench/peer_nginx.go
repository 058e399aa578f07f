package main

import (
	"fmt"
	"os/exec"
)

// nginx is the floor: a proxy that reads none of what it passes on.
func init() {
	peers = append(peers, peer{name: "nginx", surfaces: []surface{voice, plainResponses}, command: func(r rig) (*exec.Cmd, error) {
		path, err := r.write("nginx.conf", fmt.Sprintf(nginxConfig, r.upstream, r.address))
		return exec.Command("nginx", "-p", r.dir, "-c", path, "-e", "stderr"), err
	}})
}

const nginxConfig = `
daemon off;
pid nginx.pid;
worker_processes 1;
worker_rlimit_nofile 8192;
events { worker_connections 4096; }
http {
	access_log off;
	client_body_temp_path tmp;
	proxy_temp_path tmp;
	fastcgi_temp_path tmp;
	scgi_temp_path tmp;
	uwsgi_temp_path tmp;
	map $http_upgrade $upgrade_or_keep { default upgrade; "" ""; }
	upstream fakes { server %s; keepalive 64; }
	server {
		listen %s;
		location / {
			proxy_pass http://fakes;
			proxy_http_version 1.1;
			proxy_buffering off;
			proxy_set_header Upgrade $http_upgrade;
			proxy_set_header Connection $upgrade_or_keep;
		}
	}
}
`
