import org.pytorch.executorch.DType;
import org.pytorch.executorch.EValue;
import org.pytorch.executorch.Module;
import org.pytorch.executorch.Tensor;

/**
 * Prints the nanoseconds of a call, in the best of many stretches of 100 ms. Those are long enough
 * to hold their share of the garbage collector's work.
 */
public final class JavaCalls {
  public static void main(String[] arguments) {
    Module module = Module.load(arguments[0], Module.LOAD_MODE_FILE, 1);
    Tensor input = Tensor.ones(new long[] {Long.parseLong(arguments[1])}, DType.FLOAT);
    double best = Double.POSITIVE_INFINITY;
    for (long end = System.nanoTime() + 4_000_000_000L; System.nanoTime() < end; ) {
      long start = System.nanoTime();
      long calls = 0;
      for (; System.nanoTime() - start < 100_000_000; calls += 16) {
        for (int i = 0; i < 16; i++) {
          module.forward(EValue.from(input))[0].toTensor();
        }
      }
      best = Math.min(best, (double) (System.nanoTime() - start) / calls);
    }
    System.out.println(best);
  }
}
