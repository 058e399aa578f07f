package auth

import (
	"hash/maphash"
	"sync"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"
	"golang.org/x/time/rate"
)

// maxLimited is how many keys a limiter tracks. Past it, the key that has been
// quiet longest starts afresh.
const maxLimited = 100_000

// A Limiter bounds each key's requests. It is safe for concurrent use.
type Limiter struct {
	perMinute int
	seed      maphash.Seed

	mu      sync.Mutex
	buckets *simplelru.LRU[uint64, *rate.Limiter] // by hash, since a key may be long
}

// NewLimiter allows each key perMinute requests a minute, which may come all at
// once. Zero is no limit.
func NewLimiter(perMinute int) *Limiter {
	buckets, _ := simplelru.NewLRU[uint64, *rate.Limiter](maxLimited, nil) // fails only for a size below 1
	return &Limiter{perMinute: perMinute, seed: maphash.MakeSeed(), buckets: buckets}
}

// Allow counts a request, or says how long until one would be allowed.
func (l *Limiter) Allow(key string) (ok bool, retryAfter time.Duration) {
	if l.perMinute <= 0 {
		return true, 0
	}
	hash, perSecond := maphash.String(l.seed, key), float64(l.perMinute)/60

	l.mu.Lock()
	defer l.mu.Unlock()
	bucket, known := l.buckets.Get(hash)
	if !known {
		bucket = rate.NewLimiter(rate.Limit(perSecond), l.perMinute)
		l.buckets.Add(hash, bucket)
	}
	now := time.Now()
	if bucket.AllowN(now, 1) {
		return true, 0
	}
	return false, time.Duration((1 - bucket.TokensAt(now)) / perSecond * float64(time.Second))
}
