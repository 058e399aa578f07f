package main

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"unicode"

	"github.com/mattn/go-isatty"
	"github.com/spf13/cobra"

	"github.com/vocerod/vocerod/internal/client"
)

const maxChatLine = 1 << 20

func newChatCommand(file *configFile) *cobra.Command {
	var server remote
	var login string
	cmd := &cobra.Command{
		Use:   "chat",
		Short: "Talk to a running server",
		Long: "Talk to a running server, a line to a turn.\n\nCtrl-C interrupts a turn. At the prompt, it or Ctrl-D leaves.\n" +
			"Answers go to stdout and all else to stderr, so questions can be piped in.",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := server.resolve(file); err != nil {
				return err
			}
			conversation, err := client.Open(cmd.Context(), server.url, server.secret(), login)
			if err != nil {
				return server.explain(err)
			}
			c := &chat{
				conversation: conversation, answers: cmd.OutOrStdout(), notices: cmd.ErrOrStderr(),
				interactive: isatty.IsTerminal(os.Stdin.Fd()), lines: make(chan string),
			}
			go c.read(os.Stdin)
			// Here Ctrl-C ends a turn, not the program.
			ctx, stop := signal.NotifyContext(context.WithoutCancel(cmd.Context()), syscall.SIGTERM)
			defer stop()
			return c.run(ctx)
		},
	}
	server.addFlags(cmd)
	cmd.Flags().StringVar(&login, "login", "", "the `JSON` that logs a caller in; without it, the key's owner is the caller")
	return cmd
}

type chat struct {
	conversation     *client.Conversation
	answers, notices io.Writer
	interactive      bool

	lines   chan string
	readErr error // set before lines is closed
	midLine bool
}

func (c *chat) read(input io.Reader) {
	scanner := bufio.NewScanner(input)
	scanner.Buffer(nil, maxChatLine)
	for scanner.Scan() {
		c.lines <- strings.TrimSpace(scanner.Text())
	}
	if err := scanner.Err(); err != nil {
		c.readErr = fmt.Errorf("read a line of at most %d bytes: %w", maxChatLine, err)
	}
	close(c.lines)
}

func (c *chat) run(ctx context.Context) error {
	// Ctrl-C is caught throughout, also between one turn's handler and the next.
	signal.Notify(make(chan os.Signal, 1), os.Interrupt)
	for ctx.Err() == nil {
		if err := c.exchange(ctx); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return err
		}
	}
	return nil
}

// exchange reads a line and answers it. It returns io.EOF when the user leaves.
func (c *chat) exchange(ctx context.Context) error {
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt)
	defer stop()
	if c.interactive {
		fmt.Fprint(c.notices, "> ")
	}
	line, err := c.next(ctx)
	if err != nil && c.interactive {
		fmt.Fprintln(c.notices)
	}
	switch {
	case ctx.Err() != nil:
		return io.EOF
	case err != nil || line == "":
		return err
	}

	err = c.turn(ctx, line)
	c.endLine()
	switch {
	case ctx.Err() != nil:
		c.notice("[interrupted]")
	case err != nil && c.interactive:
		c.notice("[error] " + err.Error())
	default:
		return err
	}
	return nil
}

func (c *chat) next(ctx context.Context) (string, error) {
	select {
	case line, ok := <-c.lines:
		if !ok {
			return "", cmp.Or(c.readErr, io.EOF)
		}
		return line, nil
	case <-ctx.Done():
		return "", ctx.Err()
	}
}

func (c *chat) turn(ctx context.Context, line string) error {
	approval, err := c.conversation.Ask(ctx, line, c.show)
	for approval != nil {
		c.notice(fmt.Sprintf("Run %s %s? [y/N]", approval.Name, approval.Arguments))
		word, _ := c.next(ctx) // no answer is a no
		approve := strings.EqualFold(word, "y") || strings.EqualFold(word, "yes")
		approval, err = c.conversation.Decide(ctx, approval.ID, approve, c.show)
	}
	return err
}

func (c *chat) show(event client.Event) {
	switch event.Type {
	case "delta":
		fmt.Fprint(c.answers, printable(event.Text))
		c.midLine = !strings.HasSuffix(event.Text, "\n")
	case "tool.started":
		c.notice("[" + event.Name + " started]")
	case "tool.finished":
		c.notice("[" + event.Name + " finished]")
	}
}

func (c *chat) notice(text string) {
	c.endLine()
	fmt.Fprintln(c.notices, printable(text))
}

func (c *chat) endLine() {
	if c.midLine {
		fmt.Fprintln(c.answers)
	}
	c.midLine = false
}

// printable keeps what a model or a server wrote from steering the terminal.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return -1
		}
		return r
	}, text)
}
