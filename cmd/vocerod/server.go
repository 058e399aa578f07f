package main

import (
	"context"
	"errors"
	stdlog "log"
	"net"
	"net/http"
	"os"
	"strconv"
	"time"

	"github.com/rs/zerolog"

	"github.com/vocerod/vocerod/actors/cluster"
	"github.com/vocerod/vocerod/actors/conversation"
	"github.com/vocerod/vocerod/actors/directory"
	"github.com/vocerod/vocerod/actors/mcpserver"
	"github.com/vocerod/vocerod/actors/speech"
	"github.com/vocerod/vocerod/actors/tree"
	"github.com/vocerod/vocerod/internal/auth"
	"github.com/vocerod/vocerod/internal/config"
	"github.com/vocerod/vocerod/internal/tcp"
	"github.com/vocerod/vocerod/internal/telemetry"
	"github.com/vocerod/vocerod/messages"
	"github.com/vocerod/vocerod/transport/console"
	"github.com/vocerod/vocerod/transport/frontdoor"
	"github.com/vocerod/vocerod/transport/operator"
	"github.com/vocerod/vocerod/transport/realtime"
	"github.com/vocerod/vocerod/transport/reasoning"
	"github.com/vocerod/vocerod/transport/responses"
	"github.com/vocerod/vocerod/transport/web"
	"github.com/vocerod/vocerod/upstream/login"
	"github.com/vocerod/vocerod/upstream/model"
	"github.com/vocerod/vocerod/upstream/store"
)

// These bound what is left to do once the drain is over.
const (
	closeTimeout = 5 * time.Second
	flushTimeout = 3 * time.Second
)

// A server is the parts that the HTTP surfaces are built on.
type server struct {
	cfg       *config.Config
	node      string // names this process in status
	log       zerolog.Logger
	secretKey messages.Secret
	models    model.Set
	store     store.Store
	tools     *mcpserver.Toolbox
	door      *frontdoor.Door
	runtime   *conversation.Runtime
	directory *directory.Directory
	guard     *web.Guard
	drain     web.Drain
	demo      *console.Demo // nil but in the demo

	calls       *speech.Switchboard
	flushTraces func(context.Context)

	cluster   *cluster.Cluster // nil on a single node
	belonging context.Context  // ends if the cluster evicts this node
}

// serve runs the server on listener until ctx ends, and then drains it.
func serve(ctx context.Context, cfg *config.Config, listener net.Listener, demo *console.Demo, ready func(net.Addr)) error {
	defer listener.Close()
	s, err := newServer(ctx, cfg)
	if err != nil {
		return err
	}

	s.demo = demo
	host, _ := os.Hostname() // it only labels status
	s.node = net.JoinHostPort(host, strconv.Itoa(listener.Addr().(*net.TCPAddr).Port))
	if err := s.join(ctx); err != nil {
		return errors.Join(err, s.shutDown(&http.Server{}))
	}
	loopback := listener.Addr().(*net.TCPAddr).IP.IsLoopback()
	httpServer := &http.Server{
		Handler:           web.Identify(s.guard.CheckOrigin(s.routes(loopback))),
		ReadHeaderTimeout: 10 * time.Second,
		ReadTimeout:       time.Minute,
		IdleTimeout:       2 * time.Minute,
		MaxHeaderBytes:    64 << 10,
		BaseContext:       func(net.Listener) context.Context { return s.log.WithContext(context.Background()) },
		ErrorLog:          stdlog.New(s.log, "", 0),
	}
	web.LimitWaiting(httpServer, cfg.Limits.MaxConnections, s.log)
	ctx, stop := context.WithCancelCause(ctx)
	go func() { stop(serveError{httpServer.Serve(tcp.Listener(listener))}) }()
	context.AfterFunc(s.belonging, func() { stop(serveError{context.Cause(s.belonging)}) })
	go s.directory.Sweep(ctx)
	s.log.Info().Str("address", listener.Addr().String()).Str("version", version()).Msg("listening")
	ready(listener.Addr())

	<-ctx.Done()
	failed, _ := errors.AsType[serveError](context.Cause(ctx))
	return errors.Join(failed.error, s.shutDown(httpServer))
}

// serveError tells a failure from a signal.
type serveError struct{ error }

func newServer(ctx context.Context, cfg *config.Config) (s *server, err error) {
	s = &server{
		cfg: cfg, log: newLog(cfg.Logging), belonging: context.Background(),
		guard: web.NewGuard(cfg), drain: web.Drain{Capacity: cfg.Limits.MaxConnections},
	}
	if s.flushTraces, err = telemetry.StartTracing(ctx, version(), s.log); err != nil {
		return nil, err
	}
	s.runtime = &conversation.Runtime{Tree: tree.New(s.log), Prompt: cfg.Prompt, Limits: cfg.Limits, Log: s.log, Timelines: telemetry.NewTimelines()}
	if s.models, err = model.NewSet(cfg.Models); err != nil {
		return nil, err
	}
	if _, ok := cfg.Models[config.DefaultModel]; ok {
		s.runtime.Model = s.models[config.DefaultModel]
	}
	if s.store, s.secretKey, err = openStore(ctx, cfg); err != nil {
		return nil, err
	}
	s.tools = mcpserver.NewToolbox(s.runtime.Tree, cfg.MCPServers, version(), s.log)
	s.runtime.Tools, s.runtime.Withdrawn = s.tools, s.guard.Auth.Withdrawn
	s.door = openDoor(ctx, cfg, s.tools, s.log, s.guard.Reconfigure)
	s.directory = directory.New(s.runtime, s.store)
	s.calls = &speech.Switchboard{Tree: s.runtime.Tree, Config: cfg.Speech, MaxCall: cfg.Limits.MaxCall.Duration(), Log: s.log}
	return s, nil
}

func (s *server) routes(loopback bool) *web.Router {
	router := web.NewRouter(s.log)
	operator.Health{Store: s.store, Drain: &s.drain, Cluster: s.cluster}.Register(router)
	(&operator.API{Source: s.status(), Tree: s.runtime.Tree, Directory: s.directory, Tools: s.tools, Guard: s.guard, Log: s.log}).Register(router)

	api := &reasoning.API{
		Directory: s.directory, Guard: s.guard, Drain: &s.drain,
		Cookies: auth.NewCookies(s.secretKey), Loopback: loopback,
	}
	if backend := s.cfg.Auth.Login; backend != nil {
		api.Login, api.PublicLogin = login.New(*backend), backend.Public
	}
	api.Register(router)
	(&responses.API{
		Models: s.models, Tools: s.tools, Directory: s.directory, Store: s.store, Guard: s.guard, Drain: &s.drain,
		TurnTimeout: s.cfg.Limits.TurnTimeout.Duration(), Log: s.log,
	}).Register(router)
	console.Setup{Voice: s.cfg.Speech.URL != "", Login: api.Login != nil, PublicLogin: api.PublicLogin, Demo: s.demo}.Register(router)
	frontdoor.Endpoint{Door: s.door, Guard: s.guard, Drain: &s.drain}.Register(router)

	(&realtime.API{Switchboard: s.calls, Directory: s.directory, Guard: s.guard, Drain: &s.drain}).Register(router)
	return router
}

// shutDown lets live work finish, then closes each part before those it uses.
func (s *server) shutDown(httpServer *http.Server) error {
	s.log.Info().Msg("draining")
	ctx, cancel := context.WithTimeout(s.belonging, s.cfg.Limits.DrainTimeout.Duration())
	defer cancel()
	s.directory.HandOver()
	s.drain.Wait(ctx)
	s.calls.HangUp() // while their conversations can still record what was heard
	s.directory.Close(ctx)

	ctx, cancel = context.WithTimeout(context.Background(), closeTimeout)
	defer cancel()
	s.tools.Close(ctx)
	s.drain.Wait(ctx)            // Shutdown knows nothing of websockets, which have yet to say why they close
	_ = httpServer.Shutdown(ctx) // whoever is left loses the connection on exit
	if s.cluster != nil {
		s.cluster.Leave(ctx) // only now, since the others stop answering a node that has left
	}

	ctx, cancel = context.WithTimeout(context.Background(), flushTimeout)
	defer cancel()
	s.flushTraces(ctx)
	return s.store.Close()
}
