<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="" tests="14" skipped="0" failures="3" errors="2" time="0.002274269">
  <testsuite name="Late fees" tests="12" skipped="0" failures="3" errors="2" time="0.00187466">
    <testcase name="On time #1" status="passed" time="0.000113793"></testcase>
    <testcase name="Wrong fee" status="failed" time="0.000094797">
      <failure message="Step the fee is 1: the fee is 50"></failure>
    </testcase>
    <testcase name="Undefined step" status="undefined" time="0.000063118">
      <error message="Step a letter is sent" type="undefined"></error>
    </testcase>
    <testcase name="Pending step" status="pending" time="0.00012271">
      <error message="Step the fee is waived: TODO: write pending definition" type="pending"></error>
    </testcase>
    <testcase name="No steps of its own" status="" time="0"></testcase>
    <testcase name="Twin #1" status="passed" time="0.000071584"></testcase>
    <testcase name="Twin #2" status="failed" time="0.000100057">
      <failure message="Step the fee is 26: the fee is 25"></failure>
    </testcase>
    <testcase name="Each day #1" status="passed" time="0.000074139"></testcase>
    <testcase name="Each day #2" status="passed" time="0.000068859"></testcase>
    <testcase name="After 10 days" status="passed" time="0.000081873"></testcase>
    <testcase name="After 20 days" status="failed" time="0.000129803">
      <failure message="Step the fee is 1: the fee is 500"></failure>
    </testcase>
    <testcase name="On time #2" status="passed" time="0.000093756"></testcase>
  </testsuite>
  <testsuite name="Late fees" tests="2" skipped="0" failures="0" errors="0" time="0.000181811">
    <testcase name="On time" status="passed" time="0.000094968"></testcase>
    <testcase name="" status="passed" time="0.000016792"></testcase>
  </testsuite>
</testsuites>