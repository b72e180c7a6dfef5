package message

// A Grant is a person's approval of one action for the rest of a job with rows. It holds digests, and no value that was sent.
type Grant struct {
	// ID is that of the question, and By names who answered it.
	ID string `json:"id"`
	By string `json:"by,omitempty"`
	// Requests has the request that they were shown, and then the other writes of the same action.
	Requests []RequestPattern `json:"requests"`
}

// A RequestPattern has an entry for each part of a request. The entry lists the ways
// to account for that part, such as "it is always 1" or "it is the column quantity".
type RequestPattern [][]string
