package tcp

import (
	"bytes"
	"crypto/rand"
	"errors"
	"io"
	"net"
	"os"
	"slices"
	"testing"
	"time"
)

func pair(t *testing.T) (near, far net.Conn) {
	t.Helper()
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer l.Close()
	if near, err = new(Dialer).DialContext(t.Context(), "tcp", l.Addr().String()); err != nil {
		t.Fatal(err)
	}
	if far, err = Listener(l).Accept(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = near.Close(), far.Close() })
	return near, far
}

func TestBytesArriveWholeThroughAFullSocket(t *testing.T) {
	for _, size := range []int{1000, 30_000, 1 << 20} {
		near, far := pair(t)
		sent := make([]byte, 16<<20)
		_, _ = rand.Read(sent)
		go func() {
			defer near.Close()
			for piece := range slices.Chunk(sent, size) {
				if n, err := near.Write(piece); n != len(piece) || err != nil {
					t.Errorf("wrote %d of %d bytes: %v", n, len(piece), err)
					return
				}
			}
		}()
		var got bytes.Buffer
		if _, err := io.CopyBuffer(struct{ io.Writer }{&got}, struct{ io.Reader }{far}, make([]byte, size/2)); err != nil || !bytes.Equal(got.Bytes(), sent) {
			t.Errorf("in pieces of %d: %d bytes came, or others than were sent: %v", size, got.Len(), err)
		}
	}
}

func TestErrorsAreThoseOfPackageNet(t *testing.T) {
	check := func(err error, op string, want error) {
		t.Helper()
		failure, ok := err.(*net.OpError) //nolint:errorlint // as net/http does
		if !ok || failure.Op != op || (want != nil && !errors.Is(err, want)) || failure.Timeout() != errors.Is(want, os.ErrDeadlineExceeded) {
			t.Errorf("got %#v; want a %s error of %v", err, op, want)
		}
	}
	near, far := pair(t)
	p := make([]byte, 1000)

	_ = near.SetDeadline(time.Now().Add(10 * time.Millisecond))
	_, err := near.Read(p)
	check(err, "read", os.ErrDeadlineExceeded)
	_, err = near.Write(p)
	check(err, "write", os.ErrDeadlineExceeded)
	_ = near.SetDeadline(time.Time{})

	// A reset must not pass for the end of a stream.
	_ = far.(interface{ SetLinger(int) error }).SetLinger(0)
	_ = far.Close()
	_, err = near.Read(p)
	check(err, "read", nil)
	_, err = near.Write(p)
	check(err, "write", nil)

	near, _ = pair(t)
	go near.Close()
	_, err = near.Read(p)
	check(err, "read", net.ErrClosed)
}

func TestAFrameAllocatesNothing(t *testing.T) {
	near, far := pair(t)
	p := make([]byte, 1000)
	if n := testing.AllocsPerRun(100, func() { _, _ = near.Write(p); _, _ = io.ReadFull(far, p) }); n > 0 {
		t.Errorf("%v allocations", n)
	}
}

// A test may read what its server noted before it answered.
func TestTheRaceDetectorSeesThatAReadFollowsItsWrite(t *testing.T) {
	near, far := pair(t)
	noted := false
	go func() {
		noted = true
		_, _ = far.Write([]byte("answer"))
	}()
	if _, err := near.Read(make([]byte, 1)); err != nil || !noted {
		t.Fatal(noted, err)
	}
}
