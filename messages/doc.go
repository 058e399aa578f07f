// Package messages is the vocabulary of vocerod: who is calling, what a
// conversation remembers, and what its actor is asked and answers.
//
// # Ordering
//
// A conversation handles the requests of one sender in the order sent, and a
// [Listener] gets its outputs in the order they were decided. Nothing orders
// two senders; turn numbers and generations exist for that.
//
// # Ownership
//
// A value is never changed once it has been sent. To amend a [Message], its
// owner replaces it with a copy.
package messages
