/** Runs long enough to be compiled, then takes faults in the compiled code. */
public class Compiled {
  public static void main(String[] arguments) {
    long length = 0;
    int missing = 0;
    for (int i = 0; i < 200000; i++) {
      String text = i % 50000 == 49999 ? null : Integer.toString(i);
      try {
        length += text.length();
      } catch (NullPointerException expected) {
        missing++;
      }
    }
    System.gc();
    System.out.println(length);
    System.out.println(missing);
  }
}
