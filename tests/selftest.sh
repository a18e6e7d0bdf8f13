#!/bin/sh
exec ./duosort selftest
