import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.jacoco.core.analysis.Analyzer;
import org.jacoco.core.analysis.CoverageBuilder;
import org.jacoco.core.data.ExecutionDataStore;
import org.jacoco.core.data.SessionInfoStore;
import org.jacoco.core.instr.Instrumenter;
import org.jacoco.core.runtime.LoggerRuntime;
import org.jacoco.core.runtime.RuntimeData;
import org.jacoco.report.xml.XMLFormatter;

/** Calls `shop.Price.computeTotal` under JaCoCo, and prints the XML report. */
public class RecordJacoco {
    public static void main(String[] arguments) throws Exception {
        byte[] original = Files.readAllBytes(Path.of("classes/shop/Price.class"));
        var runtime = new LoggerRuntime();
        var data = new RuntimeData();
        runtime.startup(data);
        byte[] instrumented = new Instrumenter(runtime).instrument(original, "Price");
        var loader = new ClassLoader() {
            Class<?> definePriceClass() {
                return defineClass("shop.Price", instrumented, 0, instrumented.length);
            }
        };
        loader.definePriceClass().getMethod("computeTotal", int.class, int.class).invoke(null, 100, 10);

        var executions = new ExecutionDataStore();
        data.collect(executions, new SessionInfoStore(), false);
        var coverage = new CoverageBuilder();
        new Analyzer(executions, coverage).analyzeClass(original, "Price");
        var report = new XMLFormatter().createVisitor(System.out);
        report.visitInfo(List.of(), executions.getContents());
        report.visitBundle(coverage.getBundle("shop"), null);
        report.visitEnd();
    }
}
