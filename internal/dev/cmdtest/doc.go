// Package cmdtest tests the built commands as users run them. With the build tag
// integration, it also runs them against real HDFS and Flink clusters.
package cmdtest
