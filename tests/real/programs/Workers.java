import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.TreeMap;
import java.util.stream.IntStream;

/** Threads, collections, a child process, and the faults that the JVM handles itself. */
public class Workers {
    static int length(String text) {
        try {
            return text.length();
        } catch (NullPointerException error) {
            return -1;
        }
    }

    static int recurse(int depth) {
        return recurse(depth + 1) + 1;
    }

    static long work(int seed) {
        var names = new TreeMap<Integer, String>();
        long sum = ByteBuffer.allocateDirect(1000 * seed).capacity();
        for (int i = 0; i < 50_000; i++) {
            names.put(i * seed % 1000, "n" + i);
            sum += length(names.get(i % 1100));
        }
        return sum;
    }

    public static void main(String[] arguments) throws Exception {
        System.out.println(IntStream.range(1, 5).parallel().mapToLong(Workers::work).sum());
        System.gc();
        try {
            recurse(0);
        } catch (StackOverflowError error) {
            System.out.println("stack overflow");
        }
        var child = new ProcessBuilder("echo", "from a child").start();
        System.out.write(child.getInputStream().readAllBytes());
        System.out.flush();
        Files.writeString(Path.of("note"), "tripwire");
    }
}
