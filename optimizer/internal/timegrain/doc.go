// Package timegrain reasons about times that have been cut to buckets, as by date_trunc('day', ts). It tells which
// expressions of such a time are the same for all the rows of a bucket, and which buckets a bound cuts in two.
//
// It imports the optimizer's rewrite, expr and the layers below them. Start at Bucket.
package timegrain
