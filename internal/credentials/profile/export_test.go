package profile

// StoredTokens lets a test ask what is masked of an item of storage, without a browser.
var StoredTokens = storedTokens
