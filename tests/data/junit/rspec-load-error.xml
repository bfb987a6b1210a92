<?xml version="1.0" encoding="UTF-8"?>
<testsuite name="rspec" tests="0" skipped="0" failures="0" errors="0" time="0.000071" timestamp="2027-01-08T15:56:11+00:00" hostname="localhost">
<properties>
<property name="seed" value="8709"/>
</properties>
</testsuite>
