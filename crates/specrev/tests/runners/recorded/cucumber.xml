<?xml version="1.0"?>
<testsuite name="Cucumber" time="0.042" tests="14" skipped="0" failures="5" errors="0" timestamp="2026-12-31T15:30:35.222Z">
  <testcase classname="Late fees" name="On time" time="0.005">
    <system-out><![CDATA[Given a loan................................................................passed
When it is 0 days late......................................................passed
Then the fee is 0...........................................................passed]]></system-out>
  </testcase>
  <testcase classname="Late fees" name="Wrong fee" time="0.005">
    <failure type="AssertionError" message="50 == 1"><![CDATA[AssertionError [ERR_ASSERTION]: 50 == 1
    + expected - actual

    -50
    +1

    at World.<anonymous> (/project/features/steps/fees.js:9:10)]]></failure>
    <system-out><![CDATA[Given a loan................................................................passed
When it is 2 days late......................................................passed
Then the fee is 1...........................................................failed]]></system-out>
  </testcase>
  <testcase classname="Late fees" name="Undefined step" time="0.002">
    <failure/>
    <system-out><![CDATA[Given a loan................................................................passed
When it is 1 days late......................................................passed
Then a letter is sent.......................................................undefined]]></system-out>
  </testcase>
  <testcase classname="Late fees" name="Pending step" time="0.001">
    <failure/>
    <system-out><![CDATA[Given a loan................................................................passed
When it is 1 days late......................................................passed
Then the fee is waived......................................................pending]]></system-out>
  </testcase>
  <testcase classname="Late fees" name="No steps of its own" time="0"/>
  <testcase classname="Late fees" name="Twin" time="0.001">
    <system-out><![CDATA[Given a loan................................................................passed
When it is 1 days late......................................................passed
Then the fee is 25..........................................................passed]]></system-out>
  </testcase>
  <testcase classname="Late fees" name="Twin" time="0.001">
    <failure type="AssertionError" message="25 == 26"><![CDATA[AssertionError [ERR_ASSERTION]: 25 == 26
    + expected - actual

    -25
    +26

    at World.<anonymous> (/project/features/steps/fees.js:9:10)]]></failure>
    <system-out><![CDATA[Given a loan................................................................passed
When it is 1 days late......................................................passed
Then the fee is 26..........................................................failed]]></system-out>
  </testcase>
  <testcase classname="Late fees" name="Each day - Few - #1.1" time="0.001">
    <system-out><![CDATA[Given a loan................................................................passed
When it is 1 days late......................................................passed
Then the fee is 25..........................................................passed]]></system-out>
  </testcase>
  <testcase classname="Late fees" name="Each day - Few - #1.2" time="0">
    <system-out><![CDATA[Given a loan................................................................passed
When it is 2 days late......................................................passed
Then the fee is 50..........................................................passed]]></system-out>
  </testcase>
  <testcase classname="Late fees" name="Long loans - After &lt;days> days - #1.1: After 10 days" time="0">
    <system-out><![CDATA[Given a loan................................................................passed
When it is 10 days late.....................................................passed
Then the fee is 250.........................................................passed]]></system-out>
  </testcase>
  <testcase classname="Late fees" name="Long loans - After &lt;days> days - #1.2: After 20 days" time="0.001">
    <failure type="AssertionError" message="500 == 1"><![CDATA[AssertionError [ERR_ASSERTION]: 500 == 1
    + expected - actual

    -500
    +1

    at World.<anonymous> (/project/features/steps/fees.js:9:10)]]></failure>
    <system-out><![CDATA[Given a loan................................................................passed
When it is 20 days late.....................................................passed
Then the fee is 1...........................................................failed]]></system-out>
  </testcase>
  <testcase classname="Late fees" name="Long loans - On time" time="0.001">
    <system-out><![CDATA[Given a loan................................................................passed
When it is 0 days late......................................................passed
Then the fee is 0...........................................................passed]]></system-out>
  </testcase>
  <testcase classname="Late fees" name="On time" time="0.002">
    <system-out><![CDATA[Given a loan................................................................passed
When it is 0 days late......................................................passed
Then the fee is 0...........................................................passed]]></system-out>
  </testcase>
  <testcase classname="Late fees" name="" time="0">
    <system-out><![CDATA[Given a loan................................................................passed]]></system-out>
  </testcase>
</testsuite>