package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/vocerod/vocerod/internal/auth"
	"github.com/vocerod/vocerod/internal/client"
	"github.com/vocerod/vocerod/internal/config"
	"github.com/vocerod/vocerod/internal/demo"
	"github.com/vocerod/vocerod/messages"
	"github.com/vocerod/vocerod/transport/console"
)

type demoCommand struct {
	port      uint16
	speechURL string

	out io.Writer
	key messages.Secret
}

func newDemoCommand(file *configFile) *cobra.Command {
	var d demoCommand
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Serve a bundled example, with no set-up",
		Long: "Serve a bundled example: a login backend, a reports tool server and two callers.\n\n" +
			"The model is the one that OPENAI_API_KEY, OPENAI_BASE_URL and OPENAI_MODEL name, or\n" +
			"else a rule-based stand-in. Nothing is kept after the demo ends.",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if file.path != "" {
				return errors.New("the demo brings its own config; use `vocerod serve` for yours")
			}
			if d.speechURL != "" && !strings.HasPrefix(d.speechURL, "ws://") && !strings.HasPrefix(d.speechURL, "wss://") {
				return errors.New("--speech-url must begin with ws:// or wss://")
			}
			d.out, d.key = cmd.OutOrStdout(), auth.NewToken()
			return d.run(cmd.Context())
		},
	}
	cmd.Flags().Uint16Var(&d.port, "port", 8080, "the loopback port; if it is busy, a free one is taken")
	cmd.Flags().StringVar(&d.speechURL, "speech-url", "", "the `URL` of a Realtime server for voice; it is sent no key")
	return cmd
}

func (d *demoCommand) run(ctx context.Context) error {
	backend, err := demo.Start()
	if err != nil {
		return err
	}
	defer backend.Close()
	cfg, err := backend.Config(d.key)
	if err != nil {
		return err
	}
	upstreams, err := d.chooseUpstreams(cfg)
	if err != nil {
		return err
	}
	if cfg.DataDir, err = os.MkdirTemp("", "vocerod-demo-"); err != nil {
		return err
	}
	defer os.RemoveAll(cfg.DataDir)

	listener, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", d.port))
	if err != nil {
		fmt.Fprintf(d.out, "Port %d is not free, so the demo takes another.\n", d.port)
		if listener, err = net.Listen("tcp", "127.0.0.1:0"); err != nil {
			return err
		}
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	var failure error
	err = serve(ctx, cfg, listener, d.console(cfg), func(address net.Addr) {
		if err := d.welcome(ctx, cfg, "http://"+address.String(), upstreams); err != nil && ctx.Err() == nil {
			failure = err
			stop()
		}
	})
	return errors.Join(failure, err)
}

// console lets the page open ready to talk as either caller.
func (d *demoCommand) console(cfg *config.Config) *console.Demo {
	c := &console.Demo{Examples: demo.Examples}
	if !spendsMoney(cfg) {
		c.Key = d.key
	}
	for _, caller := range demo.Callers {
		c.Callers = append(c.Callers, console.Caller{Name: caller.Name, Login: caller.Login()})
	}
	return c
}

// spendsMoney reports whether the demo has a provider's key. Any program on this
// machine can pass for the page, so the admin key then goes only into the link.
func spendsMoney(cfg *config.Config) bool { return cfg.Models[config.DefaultModel].APIKey != "" }

// chooseUpstreams puts a real model and speech upstream in cfg where there are
// any, and describes the choice.
func (d *demoCommand) chooseUpstreams(cfg *config.Config) (string, error) {
	env, err := config.FromEnv()
	if err != nil {
		return "", err
	}
	model := "a rule-based stand-in, not a language model. For a real one, set OPENAI_API_KEY or OPENAI_BASE_URL."
	if m, ok := env.Models[config.DefaultModel]; ok {
		cfg.Models, model = env.Models, m.Model+", from the OPENAI_ variables."
	}
	speech := "none. For voice, set OPENAI_API_KEY, or pass --speech-url with a Realtime server's ws:// address."
	switch {
	case d.speechURL != "":
		cfg.Speech.URL, speech = d.speechURL, "the server at --speech-url."
	case env.Speech.APIKey != "":
		cfg.Speech, speech = env.Speech, "the Realtime API, from the OPENAI_ variables."
	}
	return "  Model:     " + model + "\n  Speech:    " + speech, nil
}

// welcome logs the callers in, so that a single curl can ask a question.
func (d *demoCommand) welcome(ctx context.Context, cfg *config.Config, url, upstreams string) error {
	link := url
	if spendsMoney(cfg) {
		link += "/#key=" + d.key.Reveal()
	}
	text := fmt.Sprintf("\nThe vocerod demo is at %s\nOpen it in a browser to talk and to watch.\n\n%s\n  Admin key: %s\n", link, upstreams, d.key.Reveal())
	for _, caller := range demo.Callers {
		c, err := client.Open(ctx, url, d.key, caller.Login())
		if err != nil {
			return fmt.Errorf("log %s in: %w", caller.Name, err)
		}
		text += fmt.Sprintf("\nAsk as %s (%s):\n\n  curl %s/api/reasoning -H 'Authorization: Bearer %s' -H 'X-Vocero-Conversation: %s' -H 'X-Vocero-Turn: 1' -d '{\"transcript\":%q}'\n",
			caller.Name, caller.Phone, url, c.Token.Reveal(), c.ID, demo.Examples[0])
	}
	text += fmt.Sprintf("\nRaise X-Vocero-Turn for each further question, or talk in another terminal:\n\n  %s chat --url %s --key %s --login '%s'\n\nTry \"%s\".\nCtrl-C ends the demo.\n\n",
		invocation(), url, d.key.Reveal(), demo.Callers[0].Login(), strings.Join(demo.Examples[1:], `", "`))
	_, err := io.WriteString(d.out, text)
	return err
}

// invocation is how to run this program again from a shell. After `go run` it
// is not on the PATH, but its file is there for as long as it runs.
func invocation() string {
	if os.Args[0] == "vocerod" {
		return os.Args[0]
	}
	path, err := os.Executable()
	if err != nil {
		return "vocerod"
	}
	return "'" + strings.ReplaceAll(path, "'", `'\''`) + "'"
}
