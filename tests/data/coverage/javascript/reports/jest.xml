<?xml version="1.0" ?>
<!DOCTYPE coverage SYSTEM "http://cobertura.sourceforge.net/xml/coverage-04.dtd">
<coverage lines-valid="11" lines-covered="9" line-rate="0.8181" branches-valid="4" branches-covered="2" branch-rate="0.5" timestamp="1799426112119" complexity="0" version="0.1">
  <sources>
    <source>@ROOT@</source>
  </sources>
  <packages>
    <package name="main" line-rate="0.8181" branch-rate="0.5">
      <classes>
        <class name="price.js" filename="src/price.js" line-rate="0.8181" branch-rate="0.5">
          <methods>
            <method name="computeTotal" hits="1" signature="()V">
              <lines>
                <line number="1" hits="1"/>
              </lines>
            </method>
            <method name="(anonymous_1)" hits="1" signature="()V">
              <lines>
                <line number="9" hits="1"/>
              </lines>
            </method>
            <method name="(anonymous_2)" hits="0" signature="()V">
              <lines>
                <line number="14" hits="0"/>
              </lines>
            </method>
            <method name="computeFee" hits="1" signature="()V">
              <lines>
                <line number="19" hits="1"/>
              </lines>
            </method>
            <method name="(anonymous_4)" hits="0" signature="()V">
              <lines>
                <line number="27" hits="0"/>
              </lines>
            </method>
          </methods>
          <lines>
            <line number="2" hits="1" branch="true" condition-coverage="50% (1/2)"/>
            <line number="3" hits="0" branch="false"/>
            <line number="7" hits="1" branch="true" condition-coverage="50% (1/2)"/>
            <line number="8" hits="1" branch="false"/>
            <line number="9" hits="1" branch="false"/>
            <line number="11" hits="1" branch="false"/>
            <line number="14" hits="1" branch="false"/>
            <line number="16" hits="0" branch="false"/>
            <line number="24" hits="1" branch="false"/>
            <line number="27" hits="1" branch="false"/>
            <line number="29" hits="1" branch="false"/>
          </lines>
        </class>
      </classes>
    </package>
  </packages>
</coverage>
